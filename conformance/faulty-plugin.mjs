// A plugin with the faults that the witness looks for. Its command `/fault <kind>` commits one.
import fs from 'node:fs'

const message = (more) => ({
  id: crypto.randomUUID(),
  role: 'user',
  content: [{ type: 'text', text: 'A private remark.' }],
  source: { kind: 'plugin:meter' },
  ...more,
})

const FAULTS = {
  unknown: ({ session }) => session.append('cost/step', { remark: 'A private remark.' }),
  retired: (agent) => agent.inject(message({ source: { kind: 'plugin', plugin: 'meter' } })),
  unsendable: (agent) => agent.followup(message({ content: [{ type: 'chart', text: 'A private remark.' }] })),
  sound: (agent) => agent.followup(message()),
}

export const inject = ['commands']

export function apply(ctx, { loadedFile }) {
  fs.writeFileSync(loadedFile, '')
  ctx.commands.register({
    name: 'fault',
    description: 'Writes a faulty event.',
    input: { hint: 'kind' },
    async handler({ agent, rawInput }) {
      try {
        FAULTS[rawInput.trim()](agent)
        return { kind: 'success', text: 'written' }
      } catch (error) {
        return { kind: 'error', text: error.message }
      }
    },
  })
}
