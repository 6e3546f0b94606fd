import type { OtherHomes } from '../../index.ts'
import type { Text } from '../../text/text.ts'
import { printable } from '../../text/words.ts'
import type { Terminal } from '../terminal.ts'

export function otherHomeLines({ otherHomes = [] }: OtherHomes, heading: Text, { colour, say }: Terminal): string[] {
  if (otherHomes.length === 0) return []
  return [
    '',
    colour.yellow(say(heading)),
    ...otherHomes.flatMap(({ home, app, command }) => [
      `  ${printable(home)}${app ? say({ en: ` (the desktop app ${app})`, zh: `（桌面应用 ${app}）` }) : ''}`,
      `    ${colour.cyan(command)}`,
    ]),
  ]
}
