import type { CommandSpec } from '../command.ts'
import { addMember } from './add-member.ts'
import { backup } from './backup.ts'
import { check } from './check.ts'
import { clean } from './clean.ts'
import { compact } from './compact.ts'
import { deleteCommand } from './delete.ts'
import { dismiss } from './dismiss.ts'
import { doctor } from './doctor.ts'
import { explain } from './explain.ts'
import { exportCommand } from './export.ts'
import { history } from './history.ts'
import { importCommand } from './import.ts'
import { install, uninstall } from './install.ts'
import { list } from './list.ts'
import { members } from './members.ts'
import { quarantine } from './quarantine.ts'
import { recall } from './recall.ts'
import { redact } from './redact.ts'
import { relocate } from './relocate.ts'
import { renameMember } from './rename-member.ts'
import { repair } from './repair.ts'
import { rewind } from './rewind.ts'
import { routes } from './routes.ts'
import { scrub } from './scrub.ts'
import { search } from './search.ts'
import { setModel } from './set-model.ts'
import { setPreset } from './set-preset.ts'
import { shellInit } from './shell-init.ts'
import { show } from './show.ts'
import { trim } from './trim.ts'
import { undo } from './undo.ts'
import { usage } from './usage.ts'

const OURS = [
  doctor,
  explain,
  check,
  repair,
  rewind,
  trim,
  compact,
  deleteCommand,
  quarantine,
  relocate,
  importCommand,
  dismiss,
  backup,
  scrub,
  usage,
  clean,
  history,
  undo,
  members,
  setPreset,
  setModel,
  renameMember,
  addMember,
  routes,
  list,
  search,
  show,
  recall,
  exportCommand,
  redact,
]

const ALL = [...OURS, install([...OURS, uninstall]), uninstall]

export const COMMANDS: readonly CommandSpec[] = [...ALL, shellInit(ALL)]
