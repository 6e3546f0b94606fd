// The card above the prompt box. It is there only when there is something to say.
import { Button, IconCloseOutlineRegular, IconWarningOutlineRegular } from '@deepseek-ai/dsh-client-ui-primitives'
import { type ReactNode, useCallback, useEffect, useSyncExternalStore } from 'react'
import { type Desk, useDesk } from './desk.ts'
import { Culprits, Findings, LastRepair } from './findings.tsx'
import type { SessionSnapshot } from './host.ts'
import { reopen } from './reopen.ts'

/** A session is examined when it is first shown, and after that only when it fails or has been changed. */
function useExamination(desk: Desk, session: SessionSnapshot): void {
  const { sessionId, openState, blank, promptError, lastAgentError } = session
  const { askedIn, isStale, state } = desk.noticeOf(sessionId)
  const hasSentences = state !== undefined && (state.problems.length + state.plugins.length > 0 || !!state.healed)
  const isSettled = openState === 'error' || (openState === 'open' && !blank)
  const isDue = isSettled && (askedIn === undefined || (hasSentences && askedIn !== desk.lang))
  const failure = promptError ?? lastAgentError ?? (openState === 'error' ? openState : null)

  useEffect(() => {
    if (failure !== null) void desk.examine(sessionId)
  }, [desk, sessionId, failure])
  useEffect(() => {
    // The effect above may have asked just now.
    if (isDue && !isStale && desk.noticeOf(sessionId).askedIn === askedIn) void desk.examine(sessionId)
  }, [desk, sessionId, isDue, isStale, askedIn])
}

/** The copy that the page holds is of no use after a change, whether it was made here, in another tab or by `/repair`. */
function useReopening(desk: Desk, session: SessionSnapshot): void {
  const { sessionId, removed } = session
  const { list } = desk.host.sessions
  const subscribe = useCallback((listener: () => void) => list.subscribe(listener), [list])
  const isBack = useSyncExternalStore(subscribe, () => removed && list.getSnapshot().ids.includes(sessionId))
  const isDue = !desk.isChanging && (isBack || desk.noticeOf(sessionId).isStale)
  useEffect(() => {
    if (!isDue) return
    desk.note(sessionId, { isStale: false, askedIn: undefined, state: undefined })
    void reopen(desk.host, session)
  }, [isDue, sessionId])
}

export function Dock({ session }: { session: SessionSnapshot }): ReactNode {
  const desk = useDesk()
  useExamination(desk, session)
  useReopening(desk, session)
  const id = session.sessionId
  const { state, done } = desk.noticeOf(id)
  const isBroken = state !== undefined && state.problems.length > 0
  if (!isBroken && !done && !state?.healed && !state?.plugins.length) return null
  return (
    <section className="surgeon surgeon-dock" aria-label={desk.words.home}>
      <div className="surgeon-sections">
        <LastRepair session={id} state={state} />
        {isBroken && (
          <div className="surgeon-stack">
            <p className="surgeon-line surgeon-heading" role="alert">
              <IconWarningOutlineRegular size={16} className="surgeon-error" />
              <span>{desk.words.needsRepair}</span>
            </p>
            <Findings session={id} state={state} />
          </div>
        )}
        <Culprits plugins={state?.plugins ?? []} />
      </div>
      {!isBroken && (
        <Button size="sm" className="surgeon-dismiss" aria-label={desk.words.dismiss} onClick={() => desk.dismiss(id)}>
          <IconCloseOutlineRegular size={14} />
        </Button>
      )}
    </section>
  )
}
