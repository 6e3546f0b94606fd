// Another plugin, with a tool and a command whose names are ours too. With `late`, it takes them once the host is up.
export const inject = ['tools', 'commands', 'appReady']

export function apply(ctx, { tool, command, late }) {
  function register() {
    ctx.tools.register({
      name: tool,
      description: 'A tool of the rival.',
      parameters: { type: 'object', properties: {} },
      output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] },
      execute: async () => 'rival',
    })
    ctx.commands.register({
      name: command,
      description: 'A command of the rival.',
      handler: () => ({ kind: 'success', text: 'rival' }),
    })
  }
  if (late) ctx.appReady.onReady(register)
  else register()
  // A plugin that waits for this is sure to come second.
  ctx.provide('rivalLoaded', {})
}
