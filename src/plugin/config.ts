import * as z from 'zod'

const count = z.int().min(1)

const CONFIG = z.strictObject({
  lang: z.enum(['en', 'zh']).optional(),
  guard: z.enum(['report', 'refuse', 'off']).default('report'),
  heal: z.strictObject({ enabled: z.boolean().default(true) }).prefault({}),
  recall: z
    .strictObject({
      enabled: z.boolean().default(true),
      dropPercent: z.number().gt(0).max(100).default(10),
      rounds: count.default(3),
      maxChars: count.default(4000),
      maxItemChars: count.default(800),
    })
    .prefault({}),
  read: z.strictObject({ scope: z.enum(['project', 'all']).default('project') }).prefault({}),
  list: z.strictObject({ handOffMs: z.int().min(0).max(600_000).default(3000) }).prefault({}),
})

export type Config = z.infer<typeof CONFIG>

/** Each fault with the key that has it. */
export function faultsOf({ issues }: z.ZodError): string {
  return issues.map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message)).join('; ')
}

export function parseConfig(given: unknown): Config {
  const { data, error } = CONFIG.safeParse(given ?? {})
  if (data) return data
  const keys =
    'lang, guard, heal.enabled, recall.enabled, recall.dropPercent, recall.rounds, recall.maxChars, recall.maxItemChars, read.scope, list.handOffMs'
  throw new Error(
    `The config of dsh-surgeon is invalid (dsh-surgeon 的配置无效). ${faultsOf(error)}. Its keys are: ${keys}.`,
  )
}
