import path from 'node:path'
import type { Encoding } from '../../frames/read.ts'
import type { Generation } from '../../home/sessions.ts'
import { problem } from '../problem.ts'

export function wrongEncodingError(file: Generation, root: Encoding): string {
  const [suffix, mode] = root === 'zstd' ? ['.jsonl', 'zstd'] : ['.jsonl.zstd', 'none']
  return `session artifact "${file.path}" uses ${suffix}, but this backend is configured for compression "${mode}"; use a separate root or select the matching compression mode`
}

export const dualFormat = problem({
  code: 'dual-format',
  title: 'A plain and a compressed log side by side',
  cause: 'The log was unpacked next to itself, for example with `zstd -d`.',
  cost: 'The host refuses every session in the root, not only this one.',
  remedy:
    '`repair` compares the two and keeps the complete content in the encoding of the root. If they have diverged it keeps ' +
    'the one that the host reads. The other goes to the backup. A root that is plain throughout is converted only if a patch ' +
    'file in the home states `compression: zstd`. If two profiles need different encodings, give each its own root.',
  hostErrors: [/but this backend is configured for compression/],
  inspect({ home, entry }, report) {
    for (const twin of entry.others.filter((file) => file.encoding !== home.encoding)) {
      report({
        rule: 'twin',
        message: `${path.basename(twin.path)} lies beside ${path.basename(entry.log.path)}`,
        hostError: wrongEncodingError(twin, home.encoding),
        takesDown: 'root',
        settle: (settlement) => settlement.remove.push(twin.path),
      })
    }
  },
})
