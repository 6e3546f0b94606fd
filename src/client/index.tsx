// The client part: it runs in the host's page, with the host's React and components.
import { IconShieldOutlineRegular } from '@deepseek-ai/dsh-client-ui-primitives'
import type { FC } from 'react'
import { Desk, DeskContext, HOME_PANEL } from './desk.ts'
import { Dialogs } from './dialogs.tsx'
import { Dock } from './dock.tsx'
import { Home } from './home.tsx'
import { type PageContext, SERVICES, type SlotEntry } from './host.ts'
import { SessionMenu } from './menu.tsx'
import styles from './styles.css'

/** A name that another plugin has taken gets a prefix. */
const OUR_COMMANDS = /^(?:surgeon-)?(?:doctor|repair|recall|members|member-model|member-preset)$/

function addStyles(): () => void {
  const element = Object.assign(document.createElement('style'), { textContent: styles })
  document.head.append(element)
  return () => element.remove()
}

/** The host wraps each entry in an error boundary, so one that throws while it is drawn costs only itself. */
function fill<Props extends object>(desk: Desk, entry: SlotEntry, Part: FC<Props>): void {
  const { slots } = desk.host
  const Entry: FC<Props> = (props) => (
    <DeskContext.Provider value={desk}>
      <Part {...props} />
    </DeskContext.Provider>
  )
  slots.inject(entry.name, () => catchAndWarn(() => slots.register(entry, Entry)))
}

function catchAndWarn(work: () => unknown): unknown {
  try {
    return work()
  } catch (error) {
    console.warn('dsh-surgeon: a part of it is off in this page.', error)
    return () => {}
  }
}

function mount(host: PageContext): void {
  const desk = new Desk(host)
  const id = HOME_PANEL
  host.effect(addStyles)
  host.effect(() => host.locale.subscribe(desk.publish))
  fill(desk, { name: 'conversation.input.dock', id, order: -100 }, Dock)
  fill(desk, { name: 'sidebar.workspaces.session.menu.item', id, order: 500 }, SessionMenu)
  fill(desk, { name: 'shell.overlay', id }, Dialogs)
  fill(desk, { name: 'main', key: id }, Home)
  fill(
    desk,
    { name: 'sidebar.panellist', id, order: 50, label: () => desk.words.home },
    ({ size }: { size: number }) => <IconShieldOutlineRegular size={size} />,
  )
  // New Session has no history on screen, which is where the host puts the answer of a command.
  host.on('command/executed', (session, name, { text }) => {
    if (text && OUR_COMMANDS.test(name) && host.sessions.binding(session)?.session.getSnapshot().blank)
      desk.show({ kind: 'command', name, text })
  })
}

/** The services are awaited here and not declared, so that a page that lacks one still starts. */
export function apply(ctx: PageContext): void {
  ctx.inject(SERVICES, (host) => void catchAndWarn(() => mount(host)))
}
