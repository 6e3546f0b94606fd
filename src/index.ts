export { type ErrorCode, SurgeonError } from './errors.ts'
export type { Route } from './log/replay/facts.ts'
export { type CheckOptions, type CheckReport, check } from './operations/check.ts'
export type { Options } from './operations/context.ts'
export { type DoctorReport, doctor, hasErrors, type SessionReport } from './operations/doctor.ts'
export { type Explanation, explain, problemCodes } from './operations/explain.ts'
export { type ExportOptions, type ExportReport, exportSession } from './operations/export.ts'
export { type HistoryOptions, type HistoryReport, history } from './operations/history.ts'
export { type ListedSession, type ListOptions, type ListReport, list } from './operations/list.ts'
export { type AddMemberOptions, addMember } from './operations/members/add-member.ts'
export { type MembersReport, members } from './operations/members/list-members.ts'
export type { MemberWriteReport } from './operations/members/new-member.ts'
export { type RenameMemberOptions, type RenameReport, renameMember } from './operations/members/rename-member.ts'
export {
  editRouteSettings,
  routeSettings,
  type SettingAction,
  type SettingReport,
} from './operations/members/route-settings.ts'
export {
  checkRoutes,
  type RouteCheckReport,
  type RoutesReport,
  setRoutes,
  showRoutes,
} from './operations/members/routes.ts'
export { type SetModelOptions, setModel } from './operations/members/set-model.ts'
export { type SetPresetOptions, setPreset } from './operations/members/set-preset.ts'
export { quarantine } from './operations/quarantine.ts'
export { type RecallOptions, type RecallReport, recall } from './operations/recall.ts'
export { type RedactOptions, type RedactReport, redact } from './operations/redact.ts'
export { relocate } from './operations/relocate.ts'
export { type RepairOptions, repair } from './operations/repair/index.ts'
export { rewind } from './operations/rewind.ts'
export { type Shown, type ShowOptions, show } from './operations/show.ts'
export { type UndoOptions, undo } from './operations/undo.ts'
export type { Outcome, WriteOptions, WriteReport } from './operations/write.ts'
export type { ProblemCode } from './problems/catalogue.ts'
export type { Finding } from './problems/collector.ts'
