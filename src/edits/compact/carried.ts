// The host folds much of a session's state from all its events. This decides which events go where in a split, and
// keeps those that a log needs again when it starts in the middle of the conversation.

import { patched } from '../../json.ts'
import type { Draft } from '../../log/drafts.ts'
import { dataOf, type LogEvent, sourceOf } from '../../log/events.ts'
import type { Replay } from '../../log/replay/index.ts'
import type { Row } from '../../log/rows.ts'
import { DELIVERY_MARKER, FOLDER_TYPES } from '../../log/vocabulary.ts'

/** The last event of each of these types counts. */
const SETTINGS = new Set([
  ...['permission/preset', 'sandbox/mode', 'approval/policy', 'agent-preset/selected', 'plan/mode'],
  ...FOLDER_TYPES,
])

/** These claim children, tasks, routes or work that is still to be done, which only one session may have. */
const OWNED = /^(team|subagent|schedule|job|action-cards)\//

/** Whether the event stays in the session, and is in no archive. So does every event of a plugin, which may mean anything. */
export function belongsToSession({ event, isKnown }: Replay): boolean {
  return !isKnown || OWNED.test(event.type) || (event.type === 'session/end-seed' && dataOf(event).inherited === true)
}

/**
 * The session keeps these where they are. It matters whether one was inherited, and whether a child's agent preset came
 * before its descriptor.
 */
export function isSetting({ type }: LogEvent): boolean {
  return SETTINGS.has(type)
}

/** It records how much of the log was uploaded under the session's id. That is not true of any archive. */
export function isUploadRecord({ type }: LogEvent): boolean {
  return type === DELIVERY_MARKER
}

export interface Kept {
  seq: number
  event: LogEvent
}

/** The place of the turn that a split adds. */
export const OPENING_STEP = { turn: 1, step: 1 }

export function moving({ seq, event }: Kept): Draft {
  return { event, movedFrom: seq }
}

/** A title that cites no prompt has to be one that a person gave. The host then leaves it as it is. */
export function ownTitle(title: string): Record<string, unknown> {
  return { title, messageSeqs: [], source: { kind: 'user' } }
}

/** Follows a pass over a log. After any row, it has the events that the state at that row rests on. */
export class Carried {
  /** By type, in the order in which they were last set. */
  readonly settings = new Map<string, Kept>()
  /** The system messages that the model is sent, by seq. */
  private readonly system = new Map<number, Kept>()
  private readonly latest = new Map<string, Kept>()
  /** Commands that have not finished, by their id. */
  private readonly running = new Map<unknown, Kept>()
  /** A `/plan` command that no `plan/mode` event has followed yet. */
  private planCommand: Kept[] = []
  private goal: Kept[] = []
  /** The host shows a todo list only until the next turn starts. */
  private isTodoCurrent = false

  readonly visit = ({ seq }: Row, { event, isKnown, isChunk, surface }: Replay): void => {
    if (!isKnown || isChunk) return
    const kept = { seq, event }
    const { type } = event
    const data = dataOf(event)
    if (event.surfaceOp !== undefined) for (const node of surface.replacement?.nodes ?? []) this.system.delete(node)
    if (isSetting(event)) {
      this.settings.delete(type)
      this.settings.set(type, kept)
    }
    switch (type) {
      case 'system/message':
        this.system.set(seq, kept)
        break
      case 'request/header':
      case 'request/context':
      case 'model/selection':
        this.latest.set(type, kept)
        break
      case 'todo/write':
        this.latest.set(type, kept)
        this.isTodoCurrent = true
        break
      case 'turn/start':
        this.isTodoCurrent = false
        break
      case 'command/run':
        this.running.set(data.commandId, kept)
        break
      case 'command/done': {
        const run = this.running.get(data.commandId)
        const done = { seq, event: patched(event, [{ path: ['data', 'sourceEventSeq'], value: undefined }]) }
        const isSettled = (this.settings.get('plan/mode')?.seq ?? -1) > (run?.seq ?? 0)
        if (run && dataOf(run.event).name === 'plan' && !isSettled) this.planCommand.push(run, done)
        this.running.delete(data.commandId)
        break
      }
      case 'plan/mode':
        this.planCommand = []
        break
      case 'goal/change':
        if (data.operation === 'create') this.goal = []
        this.goal.push(kept)
        break
      case 'user/message':
        // The host counts a goal's rounds from these messages, and checks each against the one before. It sends no empty message.
        if (sourceOf(event).kind === 'goal') this.goal.push({ seq, event: appended(event, { content: [] }) })
    }
  }

  /** What comes before the turn that a split adds. */
  beforeOpening(): Kept[] {
    return this.isTodoCurrent ? [] : this.last('todo/write')
  }

  /** In the order in which the model gets them, so the head is the first. */
  systemMessages({ surface }: Replay): Kept[] {
    return surface.nodes
      .flatMap((node) => this.system.get(node) ?? [])
      .map(({ seq, event }) => ({ seq, event: appended(event, OPENING_STEP) }))
  }

  /** What that turn holds besides system messages. */
  inOpening(): Kept[] {
    const todos = this.isTodoCurrent ? this.last('todo/write') : []
    return [...this.goal, ...this.last('request/header'), ...this.last('request/context'), ...todos]
  }

  /** What follows that turn. A choice of model that a request has used must not become pending again. */
  afterOpening({ facts }: Replay): Kept[] {
    return [...(facts.pendingRoute ? this.last('model/selection') : []), ...this.planCommand, ...this.running.values()]
  }

  private last(type: string): Kept[] {
    const kept = this.latest.get(type)
    return kept ? [kept] : []
  }
}

/** A message that replaces nothing, with some members of its data changed. */
function appended({ sourceEventSeqs: _cited, ...event }: LogEvent, changes: object): LogEvent {
  return { ...event, data: { ...dataOf(event), ...changes }, surfaceOp: 'append' }
}
