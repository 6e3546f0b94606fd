import * as z from 'zod'
import type { Schema } from './parts.ts'

/** Compiling a schema costs about as much as this many runs of it, and most types are rare. */
const HOT_RUNS = 100

/** Says only whether a value passes, and so builds neither issues nor a copy. */
export class Validator {
  private runs = 0

  constructor(private schema: Schema) {}

  passes(value: unknown): boolean {
    if (++this.runs === HOT_RUNS) this.schema = z.compile(this.schema)
    return z.validate(this.schema, value)
  }
}
