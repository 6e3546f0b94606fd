import { Button, Modal } from '@deepseek-ai/dsh-client-ui-primitives'
import { type ReactNode, useState } from 'react'
import type { Done } from '../plugin/page/api.ts'
import { type Desk, HOME_PANEL, useDesk } from './desk.ts'
import { Culprits, Findings, headingOf, LastRepair, Notes, Outcome } from './findings.tsx'
import { TurnStrip } from './turns.tsx'
import { Refusal, useAnswer, useWork, Waiting, WorkButton } from './work.tsx'

/** The browser reads the file after the click has returned. */
const DOWNLOAD_LIFETIME_MS = 60_000

interface SessionProps {
  session: string
  title: string
}

function Frame(props: { title: string; subject?: string; footer?: ReactNode; children: ReactNode }): ReactNode {
  const desk = useDesk()
  return (
    <Modal
      open
      className="surgeon-dialog"
      title={props.title}
      description={props.subject}
      closeLabel={desk.words.close}
      onClose={() => desk.show(undefined)}
      footer={props.footer}
    >
      <div className="surgeon surgeon-sections">{props.children}</div>
    </Modal>
  )
}

function HomeButton(): ReactNode {
  const desk = useDesk()
  function openHome(): void {
    desk.show(undefined)
    desk.host.layout.selectPanel(HOME_PANEL)
  }
  return (
    <Button variant="outline" onClick={openHome}>
      {desk.words.openHome}
    </Button>
  )
}

function RepairDialog({ session, title }: SessionProps): ReactNode {
  const desk = useDesk()
  const { value, error, isLoading } = useAnswer(() => desk.ask('session', { session }), `${desk.changes} ${desk.lang}`)
  const state = isLoading ? undefined : value
  return (
    <Frame title={desk.words.repairTitle} subject={title} footer={<HomeButton />}>
      <LastRepair session={session} state={state} />
      {isLoading && <Waiting>{desk.words.checking}</Waiting>}
      {state?.problems.length === 0 && <p role="status">{desk.words.isHealthy}</p>}
      {state?.problems.length === 0 && state.turns && <TurnStrip turns={state.turns} />}
      {state && <Findings session={session} state={state} />}
      <Culprits plugins={state?.plugins ?? []} />
      <Refusal error={error} />
    </Frame>
  )
}

async function download(desk: Desk, session: string): Promise<{ fileName: string; secretWarning: string | undefined }> {
  const { fileName, mediaType, content, secretWarning } = await desk.ask('export', { session })
  const href = URL.createObjectURL(new Blob([content], { type: mediaType }))
  Object.assign(document.createElement('a'), { href, download: fileName }).click()
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_LIFETIME_MS)
  return { fileName, secretWarning }
}

function ExportDialog({ session, title }: SessionProps): ReactNode {
  const desk = useDesk()
  const { value: saved, error, isLoading } = useAnswer(() => download(desk, session))
  return (
    <Frame title={desk.words.exportTitle} subject={title}>
      {isLoading && <Waiting>{desk.words.exporting}</Waiting>}
      {saved && <p role="status">{desk.words.exported(saved.fileName)}</p>}
      <Refusal error={error ?? saved?.secretWarning} />
    </Frame>
  )
}

function DeleteDialog({ session, title }: SessionProps): ReactNode {
  const desk = useDesk()
  const { words, host } = desk
  const plan = useAnswer(() => desk.ask('delete', { session, dryRun: true }))
  const [done, setDone] = useState<Done>()
  const work = useWork()
  async function remove(): Promise<void> {
    const outcome = await desk.change([], async () => {
      const answer = await desk.ask('delete', { session })
      if (answer.operation !== null && host.sessions.binding(session)) host.uiWorkspace.clearMain()
      return answer
    })
    setDone(outcome)
  }
  async function undo(operation: string): Promise<void> {
    await desk.undo(operation, [session])
    desk.show(undefined)
  }
  const footer = (
    <>
      <Button variant="outline" onClick={() => desk.show(undefined)}>
        {done ? words.close : words.cancel}
      </Button>
      {!done && (
        <WorkButton
          work={work}
          name="delete"
          action={remove}
          size="md"
          className="surgeon-danger"
          disabled={!plan.value}
        >
          {words.delete}
        </WorkButton>
      )}
    </>
  )
  return (
    <Frame title={words.deleteTitle} subject={title} footer={footer}>
      {plan.isLoading && <Waiting>{words.checking}</Waiting>}
      {done && <Outcome heading={headingOf(done, words, words.deleted)} done={done} undo={undo} />}
      {!done && plan.value && <Notes notes={plan.value.notes} />}
      <Refusal error={plan.error ?? work.error} />
    </Frame>
  )
}

const SESSION_DIALOGS = { repair: RepairDialog, export: ExportDialog, delete: DeleteDialog }

export function Dialogs(): ReactNode {
  const { dialog } = useDesk()
  if (!dialog) return null
  if (dialog.kind === 'command')
    return (
      <Frame title={`/${dialog.name}`} footer={<HomeButton />}>
        <p>{dialog.text}</p>
      </Frame>
    )
  const SessionDialog = SESSION_DIALOGS[dialog.kind]
  return <SessionDialog key={dialog.session} session={dialog.session} title={dialog.title} />
}
