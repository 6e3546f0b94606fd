import * as z from 'zod'
import { type Dict, dict, isDict } from '../../json.ts'

/** True only for a value that the schema accepts. After false, the schema itself has to be asked. */
export type QuickPass = (value: unknown) => boolean

export type SchemaPicker = (members: Readonly<Dict>, value: unknown) => z.core.$ZodType

const pickers = new WeakMap<object, SchemaPicker>()
const known = new WeakMap<object, QuickPass>()
const always: QuickPass = () => true

/** Says that `check` accepts just what the picked schema does. */
export function delegates(check: object, pick: SchemaPicker): void {
  pickers.set(check, pick)
}

/** A zod schema builds a copy and a list of issues for each value that it meets. Nearly all rows need neither. */
export function quickPass(schema: z.core.$ZodType): QuickPass {
  let pass = known.get(schema)
  if (!pass) {
    const parts = [ofType(schema as z.core.$ZodTypes), ...(schema._zod.def.checks ?? []).map(ofCheck)]
    pass = parts.includes(undefined) ? (value) => z.validate(schema, value) : (parts as QuickPass[]).reduce(both)
    known.set(schema, pass)
  }
  return pass
}

function both(first: QuickPass, second: QuickPass): QuickPass {
  return first === always ? second : (value) => first(value) && second(value)
}

function ofType({ _zod: { def } }: z.core.$ZodTypes): QuickPass | undefined {
  switch (def.type) {
    case 'any':
    case 'unknown':
      return always
    case 'never':
      return () => false
    case 'string':
      return 'format' in def ? undefined : (value) => typeof value === 'string'
    case 'boolean':
      return (value) => typeof value === 'boolean'
    case 'number':
      if (!('format' in def)) return Number.isFinite
      return def.format === 'safeint' ? Number.isSafeInteger : undefined
    case 'literal':
      return (value) => def.values.includes(value as string)
    case 'custom':
      return (value) => def.fn(value) === true
    case 'optional':
    case 'nullable': {
      const inner = quickPass(def.innerType)
      const empty = def.type === 'optional' ? undefined : null
      return inner === always ? always : (value) => value === empty || inner(value)
    }
    case 'intersection':
      return both(quickPass(def.left), quickPass(def.right))
    case 'array': {
      const item = quickPass(def.element)
      return item === always ? Array.isArray : (value) => Array.isArray(value) && value.every(item)
    }
    case 'object':
      return ofObject(def)
    default:
      return undefined
  }
}

function ofObject({ shape, catchall }: z.core.$ZodObjectDef): QuickPass | undefined {
  const others = catchall?._zod.def.type
  if (others !== 'unknown' && others !== 'never') return undefined
  const names = new Set(Object.keys(shape))
  const members = Object.entries(shape)
    .map(([key, schema]) => ({ key, pass: quickPass(schema), isOptional: schema._zod.def.type === 'optional' }))
    .filter(({ pass, isOptional }) => pass !== always || !isOptional)
  return (value) => {
    if (!isDict(value)) return false
    for (const { key, pass, isOptional } of members) {
      const member = value[key]
      if (member === undefined ? !isOptional : !pass(member)) return false
    }
    if (others === 'never') for (const key in value) if (!names.has(key)) return false
    return true
  }
}

function ofCheck(check: z.core.$ZodCheck<never>): QuickPass | undefined {
  const pick = pickers.get(check)
  if (pick) return (value) => quickPass(pick(dict(value), value))(value)
  const def = check._zod.def as z.core.$ZodChecks['_zod']['def'] | Partial<z.core.$ZodCustomDef>
  if (def.check === 'min_length') return (value) => (value as string).length >= def.minimum
  if (def.check === 'greater_than') return (value) => (value as number) > Number(def.value) || isBound(def, value)
  if (def.check === 'less_than') return (value) => (value as number) < Number(def.value) || isBound(def, value)
  const holds = def.check === 'custom' ? def.fn : undefined
  return holds && ((value) => holds(value) === true)
}

function isBound(def: { inclusive: boolean; value: unknown }, value: unknown): boolean {
  return def.inclusive && value === def.value
}
