import { HOST_SOURCE_NAMES } from '../../log/vocabulary.ts'
import { listedIn } from '../../releases.ts'

/** All that survives redaction. A word that is not here is replaced, wherever it stands. */

const words = (text: string): ReadonlySet<string> => new Set(text.trim().split(/\s+/))

/** Members whose numbers are structure. Other numbers keep only their sign and whether they are whole. */
export const NUMBER_KEYS = words(`
  ${listedIn('numberKeys').join(' ')}
  seq seq0 time time0 dt turn step index version createdAt updatedAt childCreatedAt delegationDepth seedLength start
  end startSeq endSeq sourceEventSeqs sourceEventSeq shadowedSeqs messageSeqs headerSeq throughSeq imageIndexes
  sessionFormatVersion capturedFormatVersion removedCount retry maxRetries revision status everySeconds inputIndex
  originalMessages retainedMessages omittedMessages omittedBytes`)

/** Members whose whole value belongs to a tool, a provider or a plugin. */
export const OPAQUE_KEYS = words('arguments meta parameters response')

export const KEYS: ReadonlySet<string> = new Set([
  ...NUMBER_KEYS,
  ...OPAQUE_KEYS,
  ...listedIn('keys'),
  ...words(`
    type data ignorable surfaceOp op id cwd parentSession isSeeded origin agentPreset sandboxMode approvalPolicy
    role content source kind plugin form sections summary text texts args name toolCallId toolName isError callId
    message messages usage interrupted stream chunk block blocks blockType argumentsDelta reason replayState provenance
    trigger messagePrefix provider model reasoningEffort temperature maxTokens stop config header adapterDefaults system
    tools description deferLoading startsSeries contextWindow inputTokens outputTokens totalTokens cacheReadTokens
    cacheWriteTokens reasoningTokens error code failure providerRetryAfterMs requestId target targets inserted outcome
    policy mode preset commandId compactionId sourceCommandId shadowedRange shadowedTokenCount rawOutput llmStreamCall
    retryId policyKey delayMs inherited title titleProvider route childId label agentProvider agentModel
    agentReasoningEffort persona toolFilter allow deny allowedModels teamId member context phase task subject ownerId
    blockedBy writeScopes senderId senderName targetId delivery messageId sessionId item rating note todos active runId
    stopReason rootCallId parentCallId subCallId endpoint apiVersion body max_tokens max_uses point dialect handlerId
    matcher decision durationMs exitCode stderrSummary operation goal goalId objective maxGoalRounds blockedReason
    roundsStarted round cleared clearedAt schedule prompt scheduledAt afterSeconds acceptedAt attachment attachmentId
    mediaType bytes width height originalDimensions rpcId clientTimeZone senderSessionId deliveryId ruleId entries
    update changes baseline baselineIdentity action scope path digest references capturedThroughSeq compacted truncated
    tool`),
])

/** Members that hold one of the host's own words. */
export const WORD_KEYS = words(`
  type op origin role kind plugin form name code blockType reason target outcome policy mode preset source context
  phase status delivery rating stopReason dialect operation mediaType action state`)

export const WORDS: ReadonlySet<string> = new Set([
  ...HOST_SOURCE_NAMES,
  ...listedIn('values'),
  ...words(`
    session subagent side append replace system developer assistant text reasoning image file tool-call tool-result
    tool-addition tool-removal chunk block-start block-end usage finish text-delta reasoning-delta tool-call-delta
    text-chunks reasoning-chunks tool-call-chunks stop tool-calls max-tokens completed blocked interrupted aborted error
    parent disposed legacy hook initial resume change series fallback provider next-turn next-step canceled ask never
    delegation read-only workspace-write danger-full-access auto success normal always one-shot continuable unknown
    external fresh fork provisioning active failed pending in_progress deleted quiet wakeup instructions catalog
    snapshot notice relay recall allowed-once rejected cancelled unavailable positive negative claude-code codex create
    edit pause complete block clear paused delete dispatch at after every set remove goal/change web_search
    web_search_20250305 image/png image/jpeg image/webp image/gif ToolNotStartedError ToolOutcomeUnknownError
    TOOL_NOT_STARTED TOOL_OUTCOME_UNKNOWN CONTEXT_WINDOW_EXCEEDED NO_ADAPTER UNKNOWN_MODEL`),
])
