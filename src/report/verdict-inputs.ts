// Everything that the verdict on a log depends on, apart from its bytes. docs/cache.md explains the design.

import fs from 'node:fs'
import path from 'node:path'
import { type Context, isLocalFailure } from '../context/context.ts'
import { ifPresent } from '../errors.ts'
import { fingerprint, RunningHash } from '../frames/checksum.ts'
import { MAX_SLICE } from '../frames/source.ts'
import { databaseFolder, takeoverOfLog } from '../home/database.ts'
import type { Home } from '../home/home.ts'
import type { Host } from '../home/host.ts'
import { REDACTED_OFFER, readOfferFiles, showsPage } from '../home/offer-files.ts'
import type { SessionEntry } from '../home/sessions.ts'
import { LIMITS } from '../limits.ts'
import { type LogFile, withLog } from '../log/file.ts'
import type { Surroundings } from '../rules/problem.ts'
import { VERSION } from '../version.ts'

/** The build replaces this name with a hash of the source. It is not defined where the source runs as it is. */
declare const SOURCE_HASH: string | undefined

/** A hash of all the stored bytes. It is `undefined` if some of them cannot be read. */
export async function hashOfLog({ source, pace }: LogFile): Promise<string | undefined> {
  const hash = new RunningHash()
  for (let at = 0; at < source.size && source.unreadable.length === 0; at += MAX_SLICE) {
    hash.add(source.slice(at, at + MAX_SLICE))
    if (pace.due()) await pace.breathe(at / source.size)
  }
  return source.unreadable.length > 0 ? undefined : hash.result()
}

/** The evidence for a host can be the id of a process, which would change the key at each start. Rules do not get it. */
function withoutEvidence({ evidence: _evidence, ...host }: Host): Host {
  return host
}

/** The members of a home that rules may read freely, because `settingsKey` covers them. */
function keyedMembers({ dir, base, vault, encoding, config }: Home): Omit<Home, WatchedMember> {
  return { dir, base, vault, encoding, config }
}

type WatchedMember = 'root' | 'sessions' | 'unlistable' | 'stores' | 'attachments'

/** Stands for the inputs that all sessions share: this tool, the host, and the settings of the home. */
export function settingsKey({ home, host }: Context): number {
  const { dir, root, config } = home
  const tool = [VERSION, typeof SOURCE_HASH === 'undefined' ? null : SOURCE_HASH, LIMITS]
  // Findings quote Node's own error messages, and paths mean different things on each system.
  const runtime = [process.version, process.platform]
  const files = dir && [readOfferFiles(dir), showsPage(dir), fs.existsSync(path.join(dir, REDACTED_OFFER))]
  const inputs = [tool, runtime, withoutEvidence(host), keyedMembers(home), [...config.catalog], root, files]
  // Only the text of a settings file counts, so that saving it unchanged keeps the cache.
  return fingerprint(JSON.stringify(inputs, (key, value) => (key === 'revision' ? undefined : value)))
}

/** What a rule can ask about the rest of the home. An answer of `undefined` means that it cannot be known. */
const QUESTIONS = {
  override: ({ home }, id) => home.stores.override(id) ?? null,
  image: ({ home }, id) => home.attachments.image(id),
  sessions: ({ home }) => [home.sessions, home.unlistable],
  database: ({ home }) => ifPresent(() => fs.readdirSync(databaseFolder(home.root))) ?? null,
  async relative(context, id) {
    const entry = context.session(id)
    if (!entry || takeoverOfLog(entry)) return null
    const hash = await withLog(entry.log, context.pace, hashOfLog)
    return hash && [entry, hash]
  },
} satisfies Record<string, (context: Context, subject: string) => unknown>

type Question = keyof typeof QUESTIONS

/** A question that a rule asked, what it was about, and a fingerprint of the answer. */
export type Dependency = [question: Question, subject: string, answer: number]

/** Notes what the rules use of a home while they examine a log, and later tells whether all of that is still the same. */
export class VerdictInputs {
  private readonly answers = new Map<string, Promise<number | undefined>>()
  /** One view serves all sessions, because the settings are parsed once for each `Home` object. */
  private readonly view: Home
  private asked = new Map<string, [Question, string]>()
  private usedUnknownInput = false

  constructor(private readonly context: Context) {
    const { home } = context
    const noting = <T>(question: Question, subject: string, value: T): T => {
      this.asked.set(`${question} ${subject}`, [question, subject])
      return value
    }
    // A member that `Home` gains is a type error until it is listed here or in `keyedMembers`.
    const watched: Pick<Home, WatchedMember> = {
      get root() {
        return noting('database', '', home.root)
      },
      get sessions() {
        return noting('sessions', '', home.sessions)
      },
      get unlistable() {
        return noting('sessions', '', home.unlistable)
      },
      stores: this.guarded(home.stores, { override: (id) => noting('override', id, home.stores.override(id)) }),
      attachments: this.guarded(home.attachments, {
        folder: home.attachments.folder,
        image: (id) => noting('image', String(id), home.attachments.image(id)),
      }),
    }
    this.view = Object.assign(watched, keyedMembers(home))
  }

  /**
   * Runs one examination at a time. `dependencies` is `undefined` if a rule used something that we cannot check again,
   * and the result must then stay out of the cache.
   */
  async record<Result>(
    entry: SessionEntry,
    examine: (around: Surroundings) => Promise<Result>,
  ): Promise<{ result: Result; dependencies: Dependency[] | undefined }> {
    const { context } = this
    const real = context.around(entry)
    this.asked = new Map()
    this.usedUnknownInput = false
    const result = await examine({
      home: this.view,
      host: withoutEvidence(context.host),
      entry,
      relative: async (id) => {
        this.asked.set(`relative ${id}`, ['relative', id])
        await this.answer('relative', id)
        const relative = await real.relative(id)
        // A log that is there and could not be read this time may be readable the next.
        const other = relative ? undefined : context.session(id)
        if (other && !takeoverOfLog(other)) this.usedUnknownInput = true
        return relative
      },
      isInPlace: (other) => {
        this.usedUnknownInput = true
        return real.isInPlace(other)
      },
    })
    const dependencies: Dependency[] = []
    for (const [question, subject] of this.asked.values()) {
      const answer = await this.answer(question, subject)
      if (answer === undefined) return { result, dependencies: undefined }
      dependencies.push([question, subject, answer])
    }
    return { result, dependencies: this.usedUnknownInput ? undefined : dependencies }
  }

  async areUnchanged(dependencies: readonly Dependency[]): Promise<boolean> {
    for (const [question, subject, answer] of dependencies)
      if ((await this.answer(question, subject)) !== answer) return false
    return true
  }

  /** Stands in for `real`. Any member that `known` lacks still works, but keeps the verdict out of the cache. */
  private guarded<T extends object>(real: T, known: Partial<T>): T {
    return new Proxy(real, {
      get: (_real, member) => {
        if (Object.hasOwn(known, member)) return Reflect.get(known, member)
        this.usedUnknownInput = true
        return Reflect.get(real, member)
      },
    })
  }

  private answer(question: Question, subject: string): Promise<number | undefined> {
    const key = `${question} ${subject}`
    const answer = this.answers.get(key) ?? this.findAnswer(question, subject)
    this.answers.set(key, answer)
    return answer
  }

  private async findAnswer(question: Question, subject: string): Promise<number | undefined> {
    try {
      const answer = await QUESTIONS[question](this.context, subject)
      return answer === undefined ? undefined : fingerprint(JSON.stringify(answer))
    } catch (error) {
      if (isLocalFailure(error)) return undefined
      throw error
    }
  }
}
