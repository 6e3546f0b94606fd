export type { Finding } from './check/collector.ts'
export type { Options } from './context/context.ts'
export { type ErrorCode, SurgeonError } from './errors.ts'
export type { Route } from './log/replay/facts.ts'
export { type AddMemberOptions, addMember } from './members/add-member.ts'
export { type MembersReport, members } from './members/list-members.ts'
export type { MemberWriteReport } from './members/new-member.ts'
export {
  checkRoutes,
  type RouteCheckReport,
  type RoutesReport,
  setRoutes,
  showRoutes,
} from './members/policy.ts'
export { type RenameMemberOptions, type RenameReport, renameMember } from './members/rename-member.ts'
export {
  editRouteSettings,
  routeSettings,
  type SettingAction,
  type SettingReport,
} from './members/route-settings.ts'
export { type SetModelOptions, setModel } from './members/set-model.ts'
export { type SetPresetOptions, setPreset } from './members/set-preset.ts'
export { type CheckOptions, type CheckReport, check } from './operations/check.ts'
export { type DoctorReport, doctor, hasErrors, type SessionReport } from './operations/doctor.ts'
export { type Explanation, explain, problemCodes } from './operations/explain.ts'
export { type ExportOptions, type ExportReport, exportSession } from './operations/export.ts'
export { type HistoryOptions, type HistoryReport, history } from './operations/history.ts'
export { type ListedSession, type ListOptions, type ListReport, list } from './operations/list.ts'
export { quarantine } from './operations/quarantine.ts'
export { type RecallOptions, type RecallReport, recall } from './operations/recall.ts'
export { type RedactOptions, type RedactReport, redact } from './operations/redact.ts'
export { relocate } from './operations/relocate.ts'
export { type RepairOptions, repair } from './operations/repair.ts'
export { rewind } from './operations/rewind.ts'
export { type Shown, type ShowOptions, show } from './operations/show.ts'
export { type UndoOptions, undo } from './operations/undo.ts'
export type { ProblemCode } from './rules/catalogue.ts'
export type { Outcome, WriteOptions, WriteReport } from './write/write.ts'
