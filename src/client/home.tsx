// The page for the whole home.
import { Button, IconRefreshOutlineRegular, StateDot, Tag } from '@deepseek-ai/dsh-client-ui-primitives'
import { type ReactNode, useState } from 'react'
import type { Done, HomeState, Mended, Problem } from '../plugin/page/api.ts'
import { ageOf } from './age.ts'
import { Backup } from './backup.tsx'
import { useDesk } from './desk.ts'
import { headingOf, Notes, Outcome } from './findings.tsx'
import { Ways } from './problem.tsx'
import { Refusal, useAnswer, useWork, Waiting, WorkButton } from './work.tsx'

const SESSIONS_AT_FIRST = 5

type Tell = (outcome: { heading: string; done: Done }) => void

const idsOf = ({ sessions }: Problem | Mended): string[] => sessions.map(({ id }) => id)

function ProblemCard({ problem, tell }: { problem: Problem; tell: Tell }): ReactNode {
  const desk = useDesk()
  const { words } = desk
  const [showsAll, setShowsAll] = useState(false)
  const shown = showsAll ? problem.sessions : problem.sessions.slice(0, SESSIONS_AT_FIRST)
  async function repair(way: string, choice?: string): Promise<void> {
    const done = await desk.change(idsOf(problem), () => desk.ask('repair', { way, choice }))
    tell({ heading: headingOf(done, words, words.done), done })
  }
  return (
    <div className="surgeon-card surgeon-stack">
      <p className="surgeon-line surgeon-heading">
        <Tag tone={problem.severity === 'error' ? 'danger' : 'warning'}>{words.severity[problem.severity]}</Tag>
        <span>{problem.cause}</span>
      </p>
      <div className="surgeon-sessions">
        {shown.map(({ id, title = id }) => (
          <button key={id} type="button" onClick={() => desk.show({ kind: 'repair', session: id, title })}>
            {title}
          </button>
        ))}
        {shown.length < problem.sessions.length && (
          <button type="button" onClick={() => setShowsAll(true)}>
            {words.showAll(problem.sessions.length)}
          </button>
        )}
      </div>
      <Ways problem={problem} repair={repair} />
    </div>
  )
}

function MendedCard({ mended, tell }: { mended: Mended; tell: Tell }): ReactNode {
  const desk = useDesk()
  const { words } = desk
  const work = useWork()
  const [first, ...others] = mended.sessions
  async function undo(): Promise<void> {
    const done = await desk.undo(mended.operation, idsOf(mended))
    tell({ heading: done.isPending ? words.pending : words.undone, done })
  }
  return (
    <div className="surgeon-card surgeon-stack">
      <div className="surgeon-way">
        <p className="surgeon-line">
          <b>
            {first ? (first.title ?? first.id) : words.wholeHome} {others.length > 0 && words.andMore(others.length)}
          </b>
          {mended.wasAutomatic && <Tag tone="neutral">{words.automatic}</Tag>}
          <time className="surgeon-quiet" dateTime={mended.time}>
            {ageOf(mended.time, desk.lang)}
          </time>
        </p>
        <WorkButton work={work} name="undo" action={undo}>
          {words.undo}
        </WorkButton>
      </div>
      <Notes notes={mended.notes} />
      <Refusal error={work.error} />
    </div>
  )
}

function Section({ title, empty, children }: { title: string; empty?: string; children: ReactNode }): ReactNode {
  return (
    <section className="surgeon-stack" aria-label={title}>
      <h2>{title}</h2>
      {Array.isArray(children) && children.length === 0 ? <p className="surgeon-quiet">{empty}</p> : children}
    </section>
  )
}

function Sections({ home, tell }: { home: HomeState; tell: Tell }): ReactNode {
  const { words } = useDesk()
  return (
    <>
      <Section title={words.problems} empty={words.noProblems}>
        {home.problems.map((problem) => (
          <ProblemCard key={problem.code + problem.cause} problem={problem} tell={tell} />
        ))}
      </Section>
      <Section title={words.plugins} empty={words.noPlugins}>
        {home.plugins.map(({ name, message, sessions }) => (
          <div key={name} className="surgeon-card surgeon-stack">
            <p className="surgeon-line">
              <b>{name}</b>
              <Tag tone="neutral">{words.sessions(sessions)}</Tag>
            </p>
            <p className="surgeon-quiet">{message}</p>
          </div>
        ))}
      </Section>
      <Section title={words.backup}>
        <Backup backup={home.backup} />
      </Section>
      <Section title={words.mended} empty={words.nothingMended}>
        {home.mended.map((mended) => (
          <MendedCard key={mended.operation} mended={mended} tell={tell} />
        ))}
      </Section>
    </>
  )
}

export function Home(): ReactNode {
  const desk = useDesk()
  const { words } = desk
  const [checks, setChecks] = useState(0)
  const [outcome, tell] = useState<Parameters<Tell>[0]>()
  const {
    value: home,
    error,
    isLoading,
  } = useAnswer(() => desk.ask('home', {}), `${checks} ${desk.changes} ${desk.lang}`)
  function checkAgain(): void {
    tell(undefined)
    setChecks(checks + 1)
  }
  return (
    <div className="surgeon surgeon-home" data-is-outdated={isLoading}>
      <header>
        <div>
          <h1>{words.home}</h1>
          {home && <p className="surgeon-quiet">{words.checked(home.sessions)}</p>}
        </div>
        <Button
          variant="outline"
          icon={isLoading ? <StateDot state="ongoing" /> : <IconRefreshOutlineRegular />}
          aria-busy={isLoading}
          onClick={checkAgain}
        >
          {words.checkAgain}
        </Button>
      </header>
      {outcome && (
        // The button that was pressed has gone with its card, so the focus moves to what it did.
        <div key={outcome.done.operation} className="surgeon-card" tabIndex={-1} ref={takeFocus}>
          <Outcome {...outcome} />
        </div>
      )}
      {isLoading && !home && <Waiting>{words.checking}</Waiting>}
      <Refusal error={error} />
      {home && <Sections home={home} tell={tell} />}
    </div>
  )
}

function takeFocus(element: HTMLElement | null): void {
  element?.focus()
}
