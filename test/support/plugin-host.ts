// Stand-ins for the host, for the built plugin. Those for 0.2.2 and 0.2.3 are shaped from upstream's source, which was
// read and never run. They show that the plugin does what we read, and not that those releases agree.
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { put, writeLog } from '../../fixtures/builder/files.ts'
import { PROJECT, Story } from '../../fixtures/builder/story.ts'
import { ROOT, scratch } from './harness.ts'

export const plugin = await import(pathToFileURL(path.join(ROOT, 'dist/plugin.js')).href)

export const [FLASH, PRO] = ['flash', 'pro'].map((model) => ({ provider: 'deepseek-official', model }))

export function contextWith(services: Record<string, unknown>, warnings: string[] = []) {
  const listeners: { name: string; listener: any }[] = []
  const context = {
    logger: { warn: (text: string) => warnings.push(text) },
    get: (name: string) => services[name],
    on: (name: string, listener) => {
      const entry = { name, listener }
      listeners.push(entry)
      return () => listeners.splice(listeners.indexOf(entry), 1)
    },
    effect: () => {},
    inject: (names: string[], use) => names.every((name) => services[name]) && use(context),
    emit: (name: string, ...args: unknown[]) => {
      for (const entry of listeners.filter((one) => one.name === name)) entry.listener(...args)
    },
    waterfall: (name: string, args: unknown[], seed: unknown) =>
      listeners
        .filter((one) => one.name === name)
        .reduce<() => Promise<any>>(
          (next, { listener }) =>
            () =>
              listener(...args, next),
          async () => seed,
        )(),
  }
  return context
}

const coded = (code: string) => Object.assign(new Error(code), { code })

/**
 * A host with three top-level sessions: `lead` and `other` are open, and `asleep` is not. The lead has the member
 * `reviewer`, which is closed. `without` names a service or a method to take away.
 */
export function standIn(release: string, { without = '', manifest = {}, config = {} } = {}) {
  const isNewer = !release.startsWith('0.2.1')
  const home = scratch()
  const story = new Story(4, 'lead').preset('workspace-write').turn('Review it.', 'I will ask.')
  for (const log of [story.spawn('child-1', 'reviewer'), story, new Story(4, 'asleep').turn('Hello.', 'Yes.')])
    writeLog(home, log)
  const installAnchor = path.join(scratch(), 'package.json')
  put(installAnchor, { name: '@deepseek-ai/dsh', version: release, ...manifest })

  const [tools, commands, agents] = [new Map(), new Map(), new Map()]
  const [warnings, started, woken]: any[][] = [[], [], []]
  const state = { allowed: undefined as unknown, tokens: 100, measured: 0, signal: new AbortController().signal }
  const children: any[] = [
    { kind: 'child', id: 'child-1', path: 'reviewer', mode: 'continuable', activity: 'inactive', depth: 1 },
    { kind: 'child', id: 'deep', path: 'reviewer/deep', mode: 'continuable', activity: 'inactive', depth: 2 },
    { kind: 'child', id: 'codex', path: 'agent-1', mode: 'external', activity: 'inactive', depth: 1 },
    { kind: 'diagnostic', id: 'lost', reason: 'corrupt', depth: 1 },
  ]

  function open(id: string, parentSession?: string, options = FLASH) {
    const events: any[] = []
    const session = {
      id,
      events,
      preset: 'workspace-write',
      isAnnounced: true,
      header: { cwd: PROJECT, ...(parentSession && { origin: 'subagent', parentSession }) },
      get seq() {
        return events.length
      },
      eventAt: (seq: number) => events[seq],
      append(type: string, data: unknown, intent = {}) {
        if (isNewer && !session.isAnnounced) throw new Error('the session is not announced')
        events.push({ type, data, time: Date.now(), ...intent })
        context.emit('session/event', session, events.at(-1))
      },
    }
    const model = {
      current: () => events.findLast(({ type }) => type === 'model/selection')?.data ?? options,
      select: (route: unknown) => session.append('model/selection', route),
    }
    const agent = {
      id,
      session,
      options,
      status: 'idle',
      isClosing: false,
      ...(isNewer && { model }),
      whenIdle: async () => {},
      followup(message: unknown) {
        if (agent.isClosing) throw coded('AGENT_CLOSED')
        session.append('agent/inbox/spliced', { inserted: [message] })
      },
    }
    agents.set(id, agent)
    context.emit('agent/created', { agent })
    return agent
  }

  const roster = {
    config: { maxMembers: 8 },
    tryMembership: ({ session }) => ({ role: session.header.origin ? 'teammate' : 'lead' }),
    listMembers: () => [
      { id: 'lead', name: 'lead', role: 'lead', status: 'running' },
      { id: 'child-1', name: 'reviewer', role: 'teammate', status: 'inactive' },
    ],
    spawnTeammate: async (_lead, { name }) => ({ member: { id: 'child-2', name } }),
    sendMessage: async () => {},
  }
  const tree = {
    rootOf: (agent) => agents.get(agent.session.header.parentSession) ?? agent,
    listDescendants: async (id: string) => (id === 'lead' ? children : []),
    resolveMaxDepth: () => 1,
    async startActivation(spec) {
      const { parent, prompt, agentOptions, maxDepth } = release === '0.2.2-rc.1' ? spec.request : spec
      if (agents.get(parent.id) !== parent) throw coded('UNAUTHORIZED')
      started.push({ name: spec.name, delivery: spec.delivery, prompt, maxDepth })
      open('child-2', parent.id, agentOptions)
      return { childId: 'child-2', name: spec.name, result: new Promise(() => {}) }
    },
    sendMessage: async (sender, targetId, [{ text }], { signal }) =>
      signal.aborted || woken.push([sender.id, targetId, text]),
  }
  const services: Record<string, any> = {
    profileContext: { home, installAnchor, ...(isNewer ? { overlayPaths: [] } : { overlays: [] }) },
    tools: { register: (tool) => tools.set(tool.name, tool) },
    commands: { register: (command) => commands.set(command.name, command) },
    agents: {
      get: (id: string) => agents.get(id),
      resume: async ({ resumeSessionId }) => ({ agent: open(resumeSessionId), dispose: async () => {} }),
    },
    sessions: { get: (id: string) => agents.get(id)?.session, flush: async () => {} },
    approval: { request: async () => 'allowed-once' },
    jobs: { start: () => 'job-1' },
    loader: { entries: () => [] },
    llm: { listProviders: () => [{ id: FLASH.provider }], resolveCallConfig: async () => {} },
    tokenMeter: {
      measure: () => {
        state.measured++
        return { surfaceTokens: state.tokens }
      },
      estimateMessage: () => 1,
    },
    sandboxPolicy: { resolve: () => ({ mode: 'workspace-write', workspaceRoot: '/shop' }) },
    permissionPresets: {
      names: ['read-only', 'workspace-write'],
      current: ({ preset }) => preset,
      resolve: (sandbox: string) => ({ sandbox, approval: 'ask' }),
    },
    agentTeams: { listTasks: () => [], updateTask: async () => {}, ...(!isNewer && roster) },
    subagents: {
      getProvider: (name: string) => ({ spawn: { prepareContinuable() {} }, codex: {} })[name],
      ...(isNewer ? tree : { list: () => ['spawn', 'codex'] }),
    },
    subagentModelSelection: release.startsWith('0.2.3') ? { allowedRoutes: () => state.allowed } : {},
  }
  const methods = Object.entries(services).flatMap(([name, service]) =>
    Object.keys(service).flatMap((key) => (typeof service[key] === 'function' ? `${name}.${key}` : [])),
  )
  // The real host hands out proxies, which lead to the service itself in this way.
  services.agents[Symbol.for('cordis.original')] = services.agents
  const [service, method] = without.split('.')
  if (method) delete services[service][method]
  else delete services[service]

  const context = contextWith(services, warnings)
  plugin.apply(context, config)
  const lead = open('lead')
  open('other')
  return {
    ...{ home, services, methods, tools, commands, agents, warnings, started, woken, state, lead, open },
    use: async (name: string, input: object, agent = lead) =>
      JSON.parse(await tools.get(name).execute(input, { agent, callId: 'c1', signal: state.signal })),
    command: (name: string, rawInput = '') =>
      commands.get(name).handler({ agent: lead, rawInput, signal: state.signal }),
    /** Returns the route of one request. The newer hosts fail a request whose route a listener has changed. */
    async request(agent) {
      const seed = agent.model?.current() ?? agent.options
      await context.waterfall('system-prompt/assemble', [{}, { agent }], { variables: {} })
      const route = await context.waterfall('agent/request', [{ agent, signal: state.signal }], seed)
      if (isNewer && JSON.stringify(route) !== JSON.stringify(seed)) throw new Error('a listener changed the route')
      return route
    },
  }
}
