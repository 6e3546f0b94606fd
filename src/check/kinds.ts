import type { ProblemCode } from '../rules/catalogue.ts'

/** A rule as one problem reports it. */
export interface Kind {
  code: ProblemCode
  /** The rule's id. */
  rule: string
  variant?: string | undefined
}

export class KindMap<Value> {
  private readonly codes = new Map<ProblemCode, Map<string, Map<string | undefined, Value>>>()

  get({ code, rule, variant }: Kind): Value | undefined {
    return this.codes.get(code)?.get(rule)?.get(variant)
  }

  set({ code, rule, variant }: Kind, value: Value): void {
    const rules = this.codes.get(code) ?? new Map<string, Map<string | undefined, Value>>()
    this.codes.set(code, rules.set(rule, (rules.get(rule) ?? new Map()).set(variant, value)))
  }
}

export class KindSet {
  private readonly members = new KindMap<true>()

  constructor(kinds: Iterable<Kind> = []) {
    for (const kind of kinds) this.add(kind)
  }

  add(kind: Kind): void {
    if (!this.has(kind)) this.members.set(kind, true)
  }

  has(kind: Kind): boolean {
    return this.members.get(kind) === true
  }
}

export function isSameKind(a: Kind, b: Kind | undefined): boolean {
  return a.code === b?.code && a.rule === b.rule && a.variant === b.variant
}
