import * as z from 'zod'
import { type Dict, dict, isCount } from '../../json.ts'
import { delegates } from './quick-pass.ts'

/** Building blocks for the payload schemas. Their messages are the host's, so that a search finds them. */

export type Schema = z.ZodType
export type Members = Record<string, Schema>

export const string: Schema = z.string('must be a string')
export const nonEmpty: Schema = z.string('must be a non-empty string').min(1, 'must be a non-empty string')
export const boolean: Schema = z.boolean('must be a boolean')
export const integer: Schema = z.int('must be a safe integer')
export const count: Schema = z.custom(isCount, 'must be a non-negative safe integer')
export const positive: Schema = z.custom((value) => isCount(value) && value > 0, 'must be positive')
export const anything: Schema = z.unknown().optional()
export const present: Schema = z.custom((value) => value !== undefined)

export function number(min = -Infinity, max = Infinity): Schema {
  const message = 'must be a finite number'
  return z.number(message).min(min, message).max(max, message)
}

export function oneOf(...values: (string | number | boolean)[]): Schema {
  return z.literal(values, `must be one of ${values.join(', ')}`)
}

export function arrayOf(item: Schema, least = 0): Schema {
  const array = z.array(item, 'must be an array')
  return least > 0 ? array.min(least, 'must be non-empty') : array
}

function members(required: Members, optional: Members): Members {
  return {
    ...required,
    ...Object.fromEntries(Object.entries(optional).map(([key, schema]) => [key, schema.optional()])),
  }
}

/** An object with no other members. */
export function closed(required: Members, optional: Members = {}): Schema {
  return z.strictObject(members(required, optional), 'must be a JSON object')
}

/** An object that may have other members. */
export function open(required: Members = {}, optional: Members = {}, message = 'must be a JSON object'): Schema {
  return z.looseObject(members(required, optional), message)
}

/** A member that must not be there. */
export function absent(message: string): Schema {
  return z.never(message).optional()
}

/** Adds a rule across members; `blame` is the member to change. */
export function where(
  schema: Schema,
  holds: (value: Readonly<Dict>) => boolean,
  message: string,
  ...blame: (string | number)[]
): Schema {
  return schema.refine((value) => holds(dict(value)), { message, path: blame })
}

/** Picks the schema by looking at the value: the host's unions let unknown tags through, which zod's cannot. */
export function choose(pick: (members: Readonly<Dict>, value: unknown) => Schema, message?: string): Schema {
  const check = z.check((context) => {
    for (const issue of pick(dict(context.value), context.value).safeParse(context.value).error?.issues ?? []) {
      context.issues.push({ ...issue, message: message ?? issue.message } as z.core.$ZodRawIssue)
    }
  })
  delegates(check, pick)
  return z.any().check(check)
}

export function tagged(tag: string, variants: Members, otherwise: Schema): Schema {
  const byTag = new Map<unknown, Schema>(Object.entries(variants))
  return choose((value) => byTag.get(value[tag]) ?? otherwise)
}

/** Replaces the messages of a schema with the one that the host gives for all of it. */
export function worded(schema: Schema, message: string): Schema {
  return choose(() => schema, message)
}

/** Builds each schema on first use, so that a run pays only for the event types it meets. */
export function byType(builders: Record<string, () => Schema>): (type: string) => Schema | undefined {
  const built = new Map<string, Schema | undefined>()
  return (type) => {
    if (!built.has(type)) built.set(type, Object.hasOwn(builders, type) ? builders[type]?.() : undefined)
    return built.get(type)
  }
}

export const turnAndStep: Members = { turn: anything, step: anything }
export const route: Members = { provider: nonEmpty, model: nonEmpty }
export const mediaType: Schema = oneOf('image/png', 'image/jpeg', 'image/webp', 'image/gif')
