// What came back from copies: its place in the report, and the attachments that it names.

import fs from 'node:fs'
import path from 'node:path'
import { groupBy } from '../group-by.ts'
import { attachmentFiles, collectDigests } from '../inventory/attached.ts'
import { mergedRanges, rangesHold, type SeqRange } from '../log/events.ts'
import { scanLog } from '../log/layout.ts'
import { turnNamedBy } from '../transcript/outline.ts'
import type { Change } from '../write/commit/commit.ts'
import type { Recovery } from '../write/outcome.ts'
import { stageCopy } from '../write/stage.ts'
import type { StagedLog } from '../write/staged-log.ts'
import type { Workbench } from '../write/workbench.ts'
import type { Part } from '../write/write.ts'
import * as told from './copy-notes.ts'
import { pastOf } from './past.ts'

async function readRecoveries({ ledger, file }: StagedLog): Promise<Recovery[]> {
  const found = [...groupBy(ledger.fromCopies, ({ copy }) => copy)].map(([from, pieces]) => ({
    from,
    seqs: mergedRanges(pieces.map(({ range }) => range)),
    turns: new Set<number>(),
  }))
  if (found.length === 0) return []
  let open: number | undefined
  await scanLog(file, {
    row({ event, seq, count }) {
      open = turnNamedBy(event) ?? open
      for (const { seqs, turns } of found) if (open && rangesHold(seqs, seq, seq + count - 1)) turns.add(open)
      if (event.type === 'turn/end') open = undefined
    },
  })
  return found.map((recovery) => ({ ...recovery, turns: [...recovery.turns] }))
}

/** The files that the log names, that this home lacks and that a copy has with the right hash. */
async function stageMissingAttachments(bench: Workbench, log: StagedLog): Promise<Change[]> {
  const { home, pace } = bench.context
  const homes = new Set(bench.copies.flatMap((copy) => copy.home ?? []))
  const digests = new Set<string>()
  if (homes.size > 0 && home.dir !== undefined) await collectDigests(log.file.path, digests, pace)
  const changes = new Map<string, Change>()
  for (const digest of digests) {
    for (const there of homes) {
      for (const file of attachmentFiles(there, digest)) {
        const target = path.join(home.base, file)
        if (changes.has(target) || fs.existsSync(target)) continue
        const { staged, sha256 } = await stageCopy(bench, path.join(there, file))
        if (sha256 === digest) changes.set(target, { path: target, expected: undefined, staged })
      }
    }
  }
  return [...changes.values()]
}

/** Adds to a planned repair what it took from copies, and what a copy could still do for it. */
export async function withRecoveries(bench: Workbench, log: StagedLog, part: Part): Promise<Part> {
  const { context, entry } = bench
  if (!part.outcome) return part
  const recovered = await readRecoveries(log)
  const attachments = recovered.length > 0 || bench.borrowsImages ? await stageMissingAttachments(bench, log) : []
  const past = pastOf(bench)
  const command = (verb: string): string => context.command([verb, context.nameOf(entry)])
  // Inside a host the person may have no terminal.
  const repair = context.options.live ? `/repair ${context.nameOf(entry)}` : command('repair')
  const notes = [
    ...part.outcome.notes,
    ...recovered.map(({ from, turns }) =>
      told.cameBack({ copy: from, turns: mergedRanges(turns.map((turn): SeqRange => [turn, turn])) }),
    ),
    ...(attachments.length > 0 ? [told.attachmentsCameBack({ count: attachments.length })] : []),
    ...(past.hasWithheld ? [told.withheld()] : []),
    ...(recovered.length > 0 && past.did('scrub') ? [told.mayHoldSecret({ command: command('scrub') })] : []),
    ...(part.outcome.losses ? [told.copyWouldHelp({ command: repair })] : []),
  ]
  const outcome = { ...part.outcome, notes, ...(recovered.length > 0 && { recovered }) }
  if (attachments.length === 0) return { ...part, outcome }
  return {
    ...part,
    outcome: { ...outcome, status: 'changed', applied: [...new Set([...outcome.applied, 'from-copy'])] },
    changes: [...attachments, ...part.changes],
  }
}
