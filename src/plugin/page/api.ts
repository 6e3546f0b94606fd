// What the page asks of the plugin, over the host's own authenticated channel. Both sides import only these types.
// Every sentence in an answer is plain text in the language that the request named, and may quote a log.

export const CHANNEL = '/dsh-surgeon'

/** One way forward, shown as a button. */
export interface Way {
  /** Handed back to `repair`. */
  id: string
  /** The name of the button. It starts with "Repair". */
  label: string
  /** What it would lose, invent or change, in a sentence or two. */
  cost: string
  /** What only the person can choose. With no `options` it is typed, as a folder is. */
  choice?: { label: string; options?: { value: string; label: string }[] }
}

export interface Problem {
  code: string
  severity: 'error' | 'warning'
  /** The cause, in a sentence. */
  cause: string
  sessions: { id: string; title?: string }[]
  ways: Way[]
  /** What the person can do where no button can. */
  advice?: string
}

export interface TurnState {
  turn: number
  state: 'whole' | 'recovered' | 'lost'
  /** What happened to it, unless it is whole. */
  note?: string
}

/** A repair that has been made, and can be undone. */
export interface Mended {
  operation: string
  time: string
  sessions: { id: string; title?: string }[]
  notes: string[]
  /** It was made as the session opened, and not with a button. */
  wasAutomatic: boolean
}

export interface PluginAtFault {
  name: string
  /** What it did, that it will do so again, and how to turn it off. */
  message: string
  sessions: number
}

export interface SessionState {
  /** Those that stop the session from loading or answering. */
  problems: Problem[]
  /** Only for a damaged session. */
  turns?: TurnState[]
  /** What the person has not been told yet. */
  healed?: Mended
  plugins: PluginAtFault[]
}

export interface HomeState {
  sessions: number
  problems: Problem[]
  mended: Mended[]
  plugins: PluginAtFault[]
  backup?: { dir: string; time?: string; isReachable: boolean }
}

export interface Done {
  /** `null` if nothing was written. */
  operation: string | null
  notes: string[]
  /** The session could not be released, so the change waits until the host closes it. A restart forgets it. */
  isPending?: true
}

/** Each request also carries `lang`, which is `en` or `zh`. A refusal is the channel's own error, with its cause. */
export interface Endpoints {
  session(request: { session: string }): SessionState
  home(request: object): HomeState
  /** With no session, it mends every session that has the problem of that way. */
  repair(request: { session?: string; way: string; choice?: string }): Done
  undo(request: { operation: string }): Done
  /** One HTML page. `secretWarning` says that it holds a likely secret, and never quotes it. */
  export(request: { session: string }): { fileName: string; mediaType: string; content: string; secretWarning?: string }
  /** With `dryRun` it only says what would go. */
  delete(request: { session: string; dryRun?: boolean }): Done
  /** With `dir`, the backup goes there from now on. */
  backup(request: { dir?: string }): Done
  /** The person has seen the notices of this session, so they are not given again. */
  seen(request: { session: string }): null
}
