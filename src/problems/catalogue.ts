import { badBlock } from './kinds/bad-block.ts'
import { badDescriptor } from './kinds/bad-descriptor.ts'
import { badHeader } from './kinds/bad-header.ts'
import { badPayload } from './kinds/bad-payload.ts'
import { badRow } from './kinds/bad-row.ts'
import { brokenAttachment } from './kinds/broken-attachment.ts'
import { brokenReference } from './kinds/broken-reference.ts'
import { brokenStore } from './kinds/broken-store.ts'
import { callMismatch } from './kinds/call-mismatch.ts'
import { childCatalog } from './kinds/child-catalog.ts'
import { chunkCitation } from './kinds/chunk-citation.ts'
import { compactionRecord } from './kinds/compaction-record.ts'
import { contextOverflow } from './kinds/context-overflow.ts'
import { danglingPreset } from './kinds/dangling-preset.ts'
import { deliveryMarker } from './kinds/delivery-marker.ts'
import { dualFormat } from './kinds/dual-format.ts'
import { emptyCallId } from './kinds/empty-call-id.ts'
import { extraMember } from './kinds/extra-member.ts'
import { foreignPath } from './kinds/foreign-path.ts'
import { frameDamage } from './kinds/frame-damage.ts'
import { frameLayout } from './kinds/frame-layout.ts'
import { frozenTeam } from './kinds/frozen-team.ts'
import { inboxSplice } from './kinds/inbox-splice.ts'
import { invalidSetting } from './kinds/invalid-setting.ts'
import { messageBeforeStep } from './kinds/message-before-step.ts'
import { messageShape } from './kinds/message-shape.ts'
import { misplacedSession } from './kinds/misplaced-session.ts'
import { missingAgentPreset } from './kinds/missing-agent-preset.ts'
import { missingCwd } from './kinds/missing-cwd.ts'
import { missingMember } from './kinds/missing-member.ts'
import { missingProvider } from './kinds/missing-provider.ts'
import { modelOverride } from './kinds/model-override.ts'
import { newerFormat } from './kinds/newer-format.ts'
import { newerSyntax } from './kinds/newer-syntax.ts'
import { notStartedResult } from './kinds/not-started-result.ts'
import { oldDescriptor } from './kinds/old-descriptor.ts'
import { outsideTurn } from './kinds/outside-turn.ts'
import { poisonedTurn } from './kinds/poisoned-turn.ts'
import { repeatedCallId } from './kinds/repeated-call-id.ts'
import { retiredSource } from './kinds/retired-source.ts'
import { retryChain } from './kinds/retry-chain.ts'
import { routePolicy } from './kinds/route-policy.ts'
import { seedMarker } from './kinds/seed-marker.ts'
import { seqGap } from './kinds/seq-gap.ts'
import { sourceKind } from './kinds/source-kind.ts'
import { sourceMembers } from './kinds/source-members.ts'
import { splitPair } from './kinds/split-pair.ts'
import { staleCache } from './kinds/stale-cache.ts'
import { streamMismatch } from './kinds/stream-mismatch.ts'
import { systemHead } from './kinds/system-head.ts'
import { titleCitation } from './kinds/title-citation.ts'
import { turnStructure } from './kinds/turn-structure.ts'
import { unansweredCall } from './kinds/unanswered-call.ts'
import { unauthorisedRoute } from './kinds/unauthorised-route.ts'
import { unfinishedOperation } from './kinds/unfinished-operation.ts'
import { unknownEvent } from './kinds/unknown-event.ts'
import { unlistedSession } from './kinds/unlisted-session.ts'
import { unreadableFile } from './kinds/unreadable-file.ts'
import { unsendableContent } from './kinds/unsendable-content.ts'
import type { Problem } from './problem.ts'

/** Specific problems come before general ones: the first to claim a payload fault or to match a host error has it. */
const PROBLEMS = [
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
  staleCache,
  unlistedSession,
  missingCwd,
  unauthorisedRoute,
  modelOverride,
  invalidSetting,
  unreadableFile,
  unfinishedOperation,
] as const

export type ProblemCode = (typeof PROBLEMS)[number]['code']

export const CATALOGUE: readonly Problem<ProblemCode>[] = PROBLEMS

export function problemFor(code: string): Problem<ProblemCode> | undefined {
  return CATALOGUE.find((problem) => problem.code === code)
}
