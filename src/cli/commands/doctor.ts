import { printable } from '../../text/words.ts'
import { command, show } from '../command.ts'
import { doctorLines } from '../render/doctor.ts'
import { onlyInDatabaseLines } from '../render/findings.ts'
import { otherHomeLines } from '../render/other-homes.ts'

const NOT_EXAMINED = { en: 'You have other homes, which were not examined:', zh: '你还有其他主目录，本次没有检查：' }

export const doctor = command<{ cache?: boolean }>({
  usage: 'doctor [session...]',
  summary: { en: 'Report every problem at once. Changes no session', zh: '一次报告所有问题。不会改动任何会话' },
  details: {
    en: 'With no session it reads the whole home and goes by cause; --verbose lists every session. On an older host it also says what an upgrade would refuse.',
    zh: '不指定会话时检查整个主目录，并按原因汇总；--verbose 会列出每个会话。对于旧版宿主，还会指出升级后会被拒绝的内容。',
  },
  examples: ['doctor', 'doctor 7d1c', 'doctor --cache', 'doctor --host v4', 'doctor ./session.v4.jsonl.zstd --json'],
  fails: { en: 'errors found', zh: '发现错误' },
  flags: (parsed, say) =>
    parsed.option(
      '--cache',
      say({
        en: 'Keep the results in <home>/surgeon/cache, so that the next run is faster. Nothing else is written',
        zh: '把结果保存在 <home>/surgeon/cache 中，让下次运行更快。除此之外不写入任何内容',
      }),
    ),
  async run(call) {
    const operations = await import('../../index.ts')
    const report = await operations.doctor(call.args, call.options)
    await show(call, report, () =>
      doctorLines(report, call.terminal, { named: call.args.length > 0, verbose: call.flags.verbose === true }),
    )
    if (!call.flags.json)
      await call.terminal.lines([
        ...onlyInDatabaseLines(report.onlyInDatabase, call.terminal),
        ...(report.remarks ?? []).map(printable),
        ...otherHomeLines(report, NOT_EXAMINED, call.terminal),
      ])
    return Number(operations.hasErrors(report))
  },
})
