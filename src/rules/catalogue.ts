import type { Problem, Traits } from './problem.ts'
import { badBlock } from './problems/bad-block.ts'
import { badDescriptor } from './problems/bad-descriptor.ts'
import { badHeader } from './problems/bad-header.ts'
import { badPayload } from './problems/bad-payload.ts'
import { badRow } from './problems/bad-row.ts'
import { brokenAttachment } from './problems/broken-attachment.ts'
import { brokenReference } from './problems/broken-reference.ts'
import { brokenStore } from './problems/broken-store.ts'
import { callMismatch } from './problems/call-mismatch.ts'
import { childCatalog } from './problems/child-catalog.ts'
import { chunkCitation } from './problems/chunk-citation.ts'
import { compactionRecord } from './problems/compaction-record.ts'
import { contextOverflow } from './problems/context-overflow.ts'
import { danglingPreset } from './problems/dangling-preset.ts'
import { deliveryMarker } from './problems/delivery-marker.ts'
import { dualFormat } from './problems/dual-format.ts'
import { emptyCallId } from './problems/empty-call-id.ts'
import { extraMember } from './problems/extra-member.ts'
import { foreignPath } from './problems/foreign-path.ts'
import { frameDamage } from './problems/frame-damage.ts'
import { frameLayout } from './problems/frame-layout.ts'
import { frozenTeam } from './problems/frozen-team.ts'
import { inboxSplice } from './problems/inbox-splice.ts'
import { invalidSetting } from './problems/invalid-setting.ts'
import { messageBeforeStep } from './problems/message-before-step.ts'
import { messageShape } from './problems/message-shape.ts'
import { misplacedSession } from './problems/misplaced-session.ts'
import { missingAgentPreset } from './problems/missing-agent-preset.ts'
import { missingCwd } from './problems/missing-cwd.ts'
import { missingMember } from './problems/missing-member.ts'
import { missingProvider } from './problems/missing-provider.ts'
import { modelOverride } from './problems/model-override.ts'
import { newerFormat } from './problems/newer-format.ts'
import { newerSyntax } from './problems/newer-syntax.ts'
import { notStartedResult } from './problems/not-started-result.ts'
import { oldDescriptor } from './problems/old-descriptor.ts'
import { outdatedPlugin } from './problems/outdated-plugin.ts'
import { outsideTurn } from './problems/outside-turn.ts'
import { oversizedLog } from './problems/oversized-log.ts'
import { poisonedTurn } from './problems/poisoned-turn.ts'
import { repeatedCallId } from './problems/repeated-call-id.ts'
import { repeatedFailure } from './problems/repeated-failure.ts'
import { retiredSource } from './problems/retired-source.ts'
import { retryChain } from './problems/retry-chain.ts'
import { routePolicy } from './problems/route-policy.ts'
import { seedMarker } from './problems/seed-marker.ts'
import { seqGap } from './problems/seq-gap.ts'
import { sourceKind } from './problems/source-kind.ts'
import { sourceMembers } from './problems/source-members.ts'
import { splitPair } from './problems/split-pair.ts'
import { staleBundle } from './problems/stale-bundle.ts'
import { staleCache } from './problems/stale-cache.ts'
import { staleLog } from './problems/stale-log.ts'
import { strandedInstruction } from './problems/stranded-instruction.ts'
import { streamMismatch } from './problems/stream-mismatch.ts'
import { systemHead } from './problems/system-head.ts'
import { titleCitation } from './problems/title-citation.ts'
import { turnStructure } from './problems/turn-structure.ts'
import { unansweredCall } from './problems/unanswered-call.ts'
import { unauthorisedRoute } from './problems/unauthorised-route.ts'
import { unfinishedOperation } from './problems/unfinished-operation.ts'
import { unknownEvent } from './problems/unknown-event.ts'
import { unlistedSession } from './problems/unlisted-session.ts'
import { unreadableFile } from './problems/unreadable-file.ts'
import { unsendableContent } from './problems/unsendable-content.ts'
import { vanishedSession } from './problems/vanished-session.ts'

/** Specific problems come before general ones: the first to claim a payload fault or to match a host error has it. */
const PROBLEMS = [
  vanishedSession,
  staleLog,
  staleBundle,
  strandedInstruction,
  outdatedPlugin,
  dualFormat,
  frameLayout,
  misplacedSession,
  brokenStore,
  badBlock,
  badHeader,
  frameDamage,
  seqGap,
  newerFormat,
  newerSyntax,
  unknownEvent,
  badRow,
  foreignPath,
  danglingPreset,
  oldDescriptor,
  badDescriptor,
  unansweredCall,
  notStartedResult,
  emptyCallId,
  repeatedCallId,
  callMismatch,
  retiredSource,
  sourceKind,
  systemHead,
  messageBeforeStep,
  chunkCitation,
  streamMismatch,
  poisonedTurn,
  unsendableContent,
  brokenAttachment,
  splitPair,
  routePolicy,
  frozenTeam,
  compactionRecord,
  titleCitation,
  retryChain,
  seedMarker,
  deliveryMarker,
  inboxSplice,
  childCatalog,
  missingMember,
  outsideTurn,
  turnStructure,
  brokenReference,
  sourceMembers,
  extraMember,
  messageShape,
  badPayload,
  missingAgentPreset,
  missingProvider,
  contextOverflow,
  repeatedFailure,
  oversizedLog,
  staleCache,
  unlistedSession,
  missingCwd,
  unauthorisedRoute,
  modelOverride,
  invalidSetting,
  unreadableFile,
  unfinishedOperation,
] as const

/** Its declaration is a union of literals, which keeps the types of the rules out of the published ones. */
const CODES = PROBLEMS.map(({ code }) => code)

export type ProblemCode = (typeof CODES)[number]

export const CATALOGUE: readonly Problem<ProblemCode>[] = PROBLEMS

export function problemFor(code: string): Problem<ProblemCode> | undefined {
  return CATALOGUE.find((problem) => problem.code === code)
}

export function traitsOf(code: string): Traits {
  return problemFor(code) ?? {}
}
