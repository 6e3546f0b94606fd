// The commands that work on content, on one log of 200 MB.
import { homeOf, measure, row } from './timing.ts'
import { CONTENT, cleans } from './uses.ts'

export async function content(): Promise<void> {
  for (const [command, use] of Object.entries({ ...CONTENT, clean: cleans })) {
    const { ours } = await measure(1, { ours: use(homeOf(use === cleans ? 'upgraded' : 'leaky', 200)) })
    row(`\`${command}\`, 200 MB`, ours)
  }
}
