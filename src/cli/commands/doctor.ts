import { command, show } from '../command.ts'
import { doctorLines } from '../render/doctor.ts'

export const doctor = command({
  usage: 'doctor [session...]',
  summary: 'Report every problem at once. Never writes',
  details: 'With no session it reads the whole home. On an older host it also says what an upgrade would refuse.',
  examples: ['doctor', 'doctor 7d1c', 'doctor --host v4', 'doctor ./session.v4.jsonl.zstd --json'],
  fails: 'errors found',
  async run(call) {
    const operations = await import('../../index.ts')
    const report = await operations.doctor(call.args, call.options)
    await show(call, report, doctorLines)
    return Number(operations.hasErrors(report))
  },
})
