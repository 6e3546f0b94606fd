// Puts the sequences of a run into words.
import { HAPPENINGS } from './happenings.ts'
import { COMMANDS } from './moves.ts'
import type { Step, Story } from './sequence.ts'

function countsOf(steps: readonly Step[]): string {
  const count = (effect: Step['effect']): number => steps.filter((step) => step.effect === effect).length
  return `${steps.length} run, ${count('wrote')} wrote, ${count('refused')} refused`
}

export function summaryOf(stories: readonly Story[]): string[] {
  const steps = stories.flatMap((story) => story.steps)
  const ofKind = (kind: string): Step[] => steps.filter((step) => step.kind === kind)
  return [
    `${stories.length} sequences, of which ${stories.filter(({ fault }) => fault).length} failed`,
    `commands: ${countsOf(steps.filter(({ effect }) => effect))}`,
    ...Object.keys(COMMANDS).map((kind) => `  ${kind}: ${countsOf(ofKind(kind))}`),
    `between them: ${Object.keys(HAPPENINGS)
      .map((kind) => `${ofKind(kind).length} ${kind}`)
      .join(', ')}`,
  ]
}

export function describeFailure({ seed, steps, folder, fault }: Story): string {
  return [
    `Sequence ${seed} failed: ${fault}`,
    ...steps.map(({ label }) => `    ${label}`),
    process.env.KEEP
      ? `Its homes are in ${folder}`
      : `To play it again and keep its homes: CASES=1 FIRST=${seed} KEEP=1, with the check "sequences"`,
  ].join('\n')
}
