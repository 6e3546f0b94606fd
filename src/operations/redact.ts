import fs from 'node:fs'
import { commandLine, type Options } from '../context/context.ts'
import { findOne } from '../context/targets.ts'
import { failure } from '../errors.ts'
import { refuseInsideRoot } from '../home/outside.ts'
import { familyOf, writeRedactedHome } from '../transcript/redact/home.ts'
import { Redactor } from '../transcript/redact/values.ts'

export interface RedactOptions extends Options {
  dryRun?: boolean | undefined
}

export interface RedactReport {
  schemaVersion: 1
  out: string
  /** Each session of the family, with the id that it has in the copy. */
  sessions: { id: string; redactedId: string }[]
  notes: string[]
  /** The command that shows the findings of the copy. */
  doctor: string
}

/** Makes a home that has the faults of a session and of its family, and none of their content. */
export async function redact(session: string, out: string, options: RedactOptions = {}): Promise<RedactReport> {
  const { context, entry } = await findOne(session, options)
  refuseInsideRoot(context.home, out)
  if (fs.existsSync(out) && fs.readdirSync(out).length > 0)
    throw failure('not-allowed', {
      en: `${out} is not empty. Name a new folder.`,
      zh: `${out} 不是空文件夹。请指定一个新文件夹。`,
    })
  const family = familyOf(context, entry)
  const redactor = new Redactor()
  const notes = options.dryRun ? [] : await writeRedactedHome(context, family, redactor, out)
  const { format, release } = context.host
  const doctor = commandLine(['doctor'], { ...options, home: out, host: release ?? `v${format}` })
  return {
    schemaVersion: 1,
    out,
    sessions: family.map(({ id }) => ({ id, redactedId: redactor.token(id) })),
    notes: notes.map((note) => context.tell(note)),
    doctor,
  }
}
