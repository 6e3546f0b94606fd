// What is known of one session, above its prompt box and in its dialog alike.
import { IconCheckCircleOutlineRegular, IconCordisPluginOutlineRegular } from '@deepseek-ai/dsh-client-ui-primitives'
import type { ReactNode } from 'react'
import type { Done, PluginAtFault, SessionState } from '../plugin/page/api.ts'
import { useDesk } from './desk.ts'
import { Ways } from './problem.tsx'
import { TurnStrip } from './turns.tsx'
import type { Words } from './words.ts'
import { Refusal, useWork, WorkButton } from './work.tsx'

export function Notes({ notes }: { notes: readonly string[] }): ReactNode {
  return notes.length > 0 && <p className="surgeon-quiet">{[...new Set(notes)].join('\n')}</p>
}

export function headingOf({ operation, isPending }: Done, words: Words, whenWritten: string): string {
  if (isPending) return words.pending
  return operation === null ? words.unchanged : whenWritten
}

interface OutcomeProps {
  heading: string
  done: Done
  /** With it, what was written can be undone. */
  undo?(operation: string): Promise<unknown>
}

export function Outcome({ heading, done: { operation, notes }, undo }: OutcomeProps): ReactNode {
  const { words } = useDesk()
  const work = useWork()
  return (
    <div className="surgeon-stack">
      <div className="surgeon-way">
        <p className="surgeon-line surgeon-heading" role="status">
          <IconCheckCircleOutlineRegular size={16} className="surgeon-good" />
          <span>{heading}</span>
        </p>
        {undo && operation !== null && (
          <WorkButton work={work} name="undo" action={() => undo(operation)}>
            {words.undo}
          </WorkButton>
        )}
      </div>
      <Notes notes={notes} />
      <Refusal error={work.error} />
    </div>
  )
}

export function Culprits({ plugins }: { plugins: readonly PluginAtFault[] }): ReactNode {
  const { words } = useDesk()
  return plugins.map(({ name, message }) => (
    <div key={name} className="surgeon-stack">
      <p className="surgeon-line surgeon-heading">
        <IconCordisPluginOutlineRegular size={16} className="surgeon-warn" />
        <span>{words.atFault(name)}</span>
      </p>
      <p className="surgeon-quiet">{message}</p>
    </div>
  ))
}

export function Findings({ session, state }: { session: string; state: SessionState }): ReactNode {
  const desk = useDesk()
  return state.problems.map((problem, index) => (
    <div key={problem.code + problem.cause} className="surgeon-stack">
      <p>{problem.cause}</p>
      {index === 0 && state.turns && state.turns.length > 0 && <TurnStrip turns={state.turns} />}
      <Ways problem={problem} repair={(way, choice) => desk.repair(session, way, choice)} />
    </div>
  ))
}

/** The last repair of a session, whether a button made it or the opening did. */
export function LastRepair({ session, state }: { session: string; state: SessionState | undefined }): ReactNode {
  const desk = useDesk()
  const { words } = desk
  const { done } = desk.noticeOf(session)
  const undo = (operation: string): Promise<Done> => desk.undo(operation, [session])
  if (done) return <Outcome heading={headingOf(done, words, words.repaired)} done={done} undo={undo} />
  const healed = state?.healed
  if (!healed) return null
  // Only a repair that loses no word is made unasked.
  return (
    <Outcome heading={words.healed} done={{ ...healed, notes: [words.nothingLost, ...healed.notes] }} undo={undo} />
  )
}
