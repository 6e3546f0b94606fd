import { type ProblemCode, problemFor } from '../rules/catalogue.ts'
import type { Stage } from '../rules/rule.ts'
import { wordingOf } from '../text/phrase.ts'
import { spoken, type Text, type Voice, type Wording } from '../text/text.ts'
import { type Action, actionOf } from './action.ts'
import type { Culprit } from './culprit.ts'
import type { Kind } from './kinds.ts'

/** What a finding and the hit behind it have in common. The place is that of the first occurrence. */
interface Particulars {
  code: ProblemCode
  severity: 'error' | 'warning'
  /** How often it occurs. */
  count: number
  seq?: number
  offset?: number
  frame?: number
  turn?: number
  /** The first few turns that it occurs in, if there are several. */
  turns?: number[]
  plugin?: string
  /** The plugins that `doctor` has evidence against. `plugin` is only what the event calls itself. */
  culprits?: Culprit[]
  hostError?: string
  /** The host refuses the log for it. */
  blocks?: true
  /** The host opens the log, but drops this row and all that follows without a word. */
  dropsRest?: true
  /** It does no harm on this host, but a newer one would refuse or could not resume the session. */
  upgrade?: true
  takesDown?: 'list' | 'root'
}

/** A broken rule, weighed for one host. It is plain data with no sentence of ours, so it can be stored or cross a thread. */
export interface Hit extends Kind, Particulars {
  args?: unknown
  stage: Stage
  /** `repair`, or the words of another command that fixes it. */
  remedy?: 'repair' | string[] | undefined
  /** The command line that fixes it, once the session and the user's flags are known. */
  fix?: string
}

/** A hit in words. */
export interface Finding extends Particulars {
  /** Names the rule within the code. */
  rule: string
  message: string
  /** From `check`: what the author of a plugin that writes this has to change. */
  forAuthor?: string
  /** The command that fixes it, and the same as data. */
  fix?: string
  action?: Action
}

/** What one host makes of a log, a session's files, or a home. */
export interface Verdict {
  hits: Hit[]
  opens: boolean
}

export function isError({ severity }: Particulars): boolean {
  return severity === 'error'
}

export function errorsOf({ verdict }: { verdict: Verdict }): Hit[] {
  return verdict.hits.filter(isError)
}

export function wordingOfHit({ code, rule, args }: Hit): Wording {
  const wording = wordingOf({ id: rule, args })
  return { ...wording, plain: wording.plain ?? problemFor(code)?.title ?? wording }
}

export function describeHit(hit: Hit): Text {
  const { en, zh } = wordingOfHit(hit)
  return { en: `${hit.code}: ${en}`, zh: `${hit.code}：${zh}` }
}

export function findingOf(found: Hit, voice: Voice): Finding {
  const { code, severity, rule, variant, args: _args, stage: _stage, remedy: _remedy, ...particulars } = found
  const message = spoken(wordingOfHit(found), voice)
  const action = actionOf(found)
  const name = variant ?? rule.slice(rule.indexOf('/') + 1)
  return { code, severity, rule: name, message, ...particulars, ...(action && { action }) }
}
