import type { Route, Text } from '../index.ts'

// The parts of the host that the plugin uses. It imports none of the host's packages, so it loads in any profile.
// No release has them all: see `services` in releases.ts. Those of 0.2.2 and 0.2.3 were read in upstream's source.

export interface Message {
  id: string
  role: string
  content: { type: 'text'; text: string }[]
  source: { kind: string; [member: string]: unknown }
}

export interface SessionEvent {
  type: string
  time: number
  data: Record<string, unknown>
  surfaceOp?: unknown
}

export interface Session {
  id: string
  /** The next seq. */
  seq: number
  header: { parentSession?: string; origin?: string; cwd?: string }
  eventAt(seq: number): SessionEvent | undefined
  append(type: string, data: unknown, intent?: { surfaceOp: 'append' }): unknown
  requestHeader(): { config: Route; adapterDefaults?: { reasoningEffort?: boolean } } | undefined
}

export interface Agent {
  id: string
  ctx: unknown
  session: Session
  status: 'idle' | 'running'
  options: Partial<Route>
  /** From 0.2.2 on. A choice is recorded in the log, and holds from the next step. */
  model?: { select?(route: Route): void }
  /** From 0.2.2 on it throws, with the code `AGENT_CLOSED`, while the agent is being closed. */
  followup(message: Message): void
  whenIdle(): Promise<void>
  cancel?(cause: unknown, options: { keepInbox: boolean }): void
  /** Not official. An agent that is compacting its context has the status `idle`. */
  phase?: { kind: string }
}

export interface Teammate {
  id: string
  name: string
  role: 'lead' | 'teammate'
  status: 'running' | 'inactive' | 'provisioning' | 'failed'
}

export interface Descendant {
  kind: 'child' | 'diagnostic'
  id: string
  depth: number
  mode?: string
  activity?: 'running' | 'inactive'
  /** A child that an older release started has neither. For a direct child they are the same. */
  name?: string
  path?: string
}

interface ChildTask {
  parent: Agent
  prompt: Message['content']
  agentOptions: Route | undefined
  maxDepth: number | undefined
}

interface Subagents {
  list(): string[]
  /** Only a provider whose children run in this host has `prepareContinuable`. */
  getProvider(name: string): { prepareContinuable?: unknown } | undefined
  resolveMaxDepth(): number | undefined
  rootOf(agent: Agent): Agent
  listDescendants(rootId: string, signal: AbortSignal): Promise<Descendant[]>
  startActivation(
    spec: ChildTask & {
      request: ChildTask
      provider: string
      label: string
      name: string
      signal: AbortSignal
      delivery: 'parent'
    },
  ): Promise<{ childId: string; name?: string; result: Promise<unknown> }>
  sendMessage(
    sender: Agent,
    targetId: string,
    content: Message['content'],
    options: { signal: AbortSignal },
  ): Promise<unknown>
}

interface Teams {
  /** Releases from 0.2.2 on have neither this nor the roster's methods. */
  config?: { maxMembers: number }
  tryMembership(agent: Agent): { root: Agent; role: Teammate['role'] } | undefined
  listMembers(agent: Agent): Teammate[]
  spawnTeammate(
    lead: Agent,
    request: {
      name: string
      description: string
      prompt: Message['content']
      context: string
      provider: string
      signal: AbortSignal
    },
  ): Promise<{ member: Teammate }>
  sendMessage(
    lead: Agent,
    request: { target: string; content: Message['content']; signal: AbortSignal },
  ): Promise<unknown>
  listTasks(lead: Agent): { id: string; revision: number; status: string; ownerName?: string }[]
  updateTask(
    lead: Agent,
    request: { taskId: string; expectedRevision: number; action: 'reassign'; owner: string },
  ): Promise<unknown>
}

export interface JobOutcome {
  status: 'completed' | 'failed' | 'killed'
  result?: string
  detail?: string
}

interface Table {
  get(key: string): object | undefined
  put(key: string, record: object): Promise<void>
}

/** Answers a request of the page. `peer` is who the host has admitted. */
export type RpcHandler = (
  endpoint: string,
  payload: unknown,
  signal: AbortSignal,
  peer?: { principal?: { kind: string } },
) => Promise<{ ok: true; value: unknown } | { ok: false; error: { code: string; message: string; details: object } }>

interface ListItem {
  sessionId: string
  cwd?: string
  origin?: string
}

export interface Services {
  agentPresets: {
    composedPreset(agentContext: unknown): string | undefined
    list(): Promise<{ id: string; name?: unknown; broken?: unknown }[]>
  }
  agents: {
    get(id: string): Agent | undefined
    list(): Agent[]
    resume(request: {
      resumeSessionId: string
      agentOptions: Partial<Route>
    }): Promise<{ agent: Agent; dispose(): Promise<void> }>
  }
  agentTeams: Teams
  approval: {
    effectivePolicy(session: Session): string
    request(request: {
      agent: Agent
      toolName: string
      callId: string
      reason: string
      displayReason: Text
      signal: AbortSignal
    }): Promise<string>
  }
  commands: {
    find(agent: Agent, name: string): { description: string } | undefined
    register(command: {
      name: string
      description: string
      input: { hint: string }
      handler(call: {
        agent: Agent
        rawInput: string
        signal: AbortSignal
      }): Promise<{ kind: 'success' | 'error'; text: string }>
    }): unknown
  }
  connection: { admit(request: unknown): unknown; rpc: { handle(channel: string, handler: RpcHandler): unknown } }
  jobs: {
    list(session: string): { owner?: string; finishedAt?: number }[]
    start(job: {
      kind: string
      label: string
      owner: string
      run(): { cancel(): void; done: Promise<JobOutcome> }
    }): string
  }
  llm: {
    listProviders(): { id: string }[]
    listModels(provider: string): Promise<{ provider: string; id: string; name: string }[]>
    resolveCallConfig(route: Route): Promise<unknown>
  }
  loader: { entries(): Iterable<{ options: { id?: string; name?: string; config?: { preference?: unknown } } }> }
  permissionPresets: {
    names: string[]
    current(session: Session): string
    resolve(name: string): { sandbox: string; approval: string }
  }
  /** `installAnchor` is the `package.json` of the running host. */
  profileContext: { home: string; installAnchor?: string }
  sandboxPolicy: {
    defaultMode: string
    resolve(request: { session: Session }): { mode: string; workspaceRoot: string }
  }
  sessionController: {
    list(request: object, signal: AbortSignal): Promise<{ items: ListItem[] }>
    resolveAgent(id: string): Promise<{ agent?: Agent; error?: Error }>
  }
  sessionPersistence: {
    root?: string
    compression?: string
    stat(id: string): Promise<{ header?: { origin?: string }; revision?: unknown } | undefined>
  }
  sessionQuery: { observeSession(id: string): Promise<unknown> }
  sessions: { get(id: string): Session | undefined; flush(session: Session): Promise<void> }
  storageDomain: { get(name: string): { table(name: string): Table } | undefined }
  subagentModelSelection: {
    /** `undefined` while the setting is off. */
    allowedRoutes(): Route[] | undefined
    current(): { enabled: boolean; allowedModels: Route[] }
  }
  subagents: Subagents
  tokenMeter: { measure(session: Session): { surfaceTokens: number }; estimateMessage(message: unknown): number }
  tools: {
    get(name: string, agent: Agent): { description: string } | undefined
    register(tool: {
      name: string
      description: string
      parameters: object
      output: { schema: object; render(args: unknown, value: string): Message['content'] }
      execute(args: unknown, call: { agent?: Agent; callId: string; signal: AbortSignal }): Promise<string>
    }): unknown
  }
  webServer: { register(route: unknown): unknown }
  workspaceRegistry: {
    create(path: string): Promise<unknown>
    list(): {
      path: string
      sessionIds: string[]
      attachSession(id: string): Promise<void>
      detachSession(id: string): Promise<void>
    }[]
    archivedSessionIds?: readonly string[]
    get(id: string): { attachSession(id: string): Promise<void>; detachSession(id: string): Promise<void> } | undefined
  }
}

interface Assembly {
  variables: Record<string, unknown>
  tools?: { name: string }[]
}

interface Events {
  'agent/created': (event: { agent: Agent; source?: string }) => void
  'agent/request': (step: { agent: Agent; signal: AbortSignal }, next: () => Promise<Route>) => Promise<Route>
  'session/disposed': (session: Session) => void
  /** Not official. It tells of every other event before its listeners run, and a throw stops that event. */
  'internal/dispatch': (mode: string, name: string, args: unknown[]) => void
  'session/event': (session: Session, event: SessionEvent) => void
  'system-prompt/assemble': (
    assembly: Assembly,
    context: { agent?: Agent },
    next: () => Promise<Assembly>,
  ) => Promise<Assembly>
}

export interface HostContext {
  logger: { warn(message: string): void }
  get<Name extends keyof Services>(name: Name): Services[Name] | undefined
  on<Name extends keyof Events>(
    name: Name,
    listener: Events[Name],
    options?: { prepend?: boolean; global?: boolean },
  ): () => void
  /** Runs `use` while these services are there, and reverts what it registered when one goes. */
  inject(names: (keyof Services)[], use: (scope: HostContext) => void): unknown
  emit(name: 'api-session/added' | 'api-session/removed', subject: ListItem | string): void
  extend(properties: object): HostContext
  effect(start: () => () => unknown): unknown
}
