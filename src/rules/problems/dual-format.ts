import path from 'node:path'
import type { Encoding } from '../../frames/read.ts'
import { problem } from '../problem.ts'
import { plainly, rule } from '../rule.ts'

export function wrongEncodingError(file: string, root: Encoding): string {
  const [suffix, mode] = root === 'zstd' ? ['.jsonl', 'zstd'] : ['.jsonl.zstd', 'none']
  return `session artifact "${file}" uses ${suffix}, but this backend is configured for compression "${mode}"; use a separate root or select the matching compression mode`
}

const hasTwin = rule<{ twin: string; log: string; root: Encoding }>({
  id: 'dual-format/twin',
  effect: { is: 'refused', takesDown: 'root' },
  hostError: ({ twin, root }) => wrongEncodingError(twin, root),
  message: ({ twin, log }) =>
    plainly({
      en: `${path.basename(twin)} lies beside ${path.basename(log)}`,
      zh: `${path.basename(twin)} 与 ${path.basename(log)} 同时存在`,
    }),
})

export const dualFormat = problem({
  code: 'dual-format',
  title: { en: 'A plain and a compressed log side by side', zh: '未压缩和已压缩的日志同时存在' },
  cause: {
    en: 'The log was unpacked next to itself, for example with `zstd -d`.',
    zh: '日志被解压到了原文件旁边，例如用了 `zstd -d`。',
  },
  cost: {
    en: 'The host refuses every session in the root, not only this one.',
    zh: '宿主会拒绝打开该根目录下的所有会话，而不只是这一个。',
  },
  remedy: {
    en:
      '`repair` compares the two and keeps the complete content in the encoding of the root. If they have diverged it keeps ' +
      'the one that the host reads. The other goes to the backup. A root that is plain throughout is converted only if a patch ' +
      'file in the home states `compression: zstd`. If two profiles need different encodings, give each its own root.',
    zh: '`repair` 会比较两份日志，按根目录所用的编码保留完整的内容。如果两者已经不一致，则保留宿主读取的那份，另一份移入备份。全部是未压缩日志的根目录，只有在主目录中的补丁文件写明 `compression: zstd` 时才会转换。如果两个 profile 需要不同的编码，请让它们各用一个根目录。',
  },
  blamesBystanders: true,
  hostErrors: [/but this backend is configured for compression/],
  inspect({ home, entry }, report) {
    for (const twin of entry.others.filter((file) => file.encoding !== home.encoding)) {
      report(
        hasTwin,
        { twin: twin.path, log: entry.log.path, root: home.encoding },
        { settle: (settlement) => settlement.remove.push(twin.path) },
      )
    }
  },
})
