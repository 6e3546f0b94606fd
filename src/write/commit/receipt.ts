import fs from 'node:fs'
import path from 'node:path'
import { operationFolder, operationIds } from '../../home/journal.ts'
import { readJsonFile, unlessBad } from '../../home/side-file.ts'
import { isDict } from '../../json.ts'
import { LIMITS } from '../../limits.ts'
import { writeDurably } from './disk.ts'

/** What was asked for, and the answer. It lies beside the journal until the command ends, so only a crash leaves one. */
export interface Receipt {
  request: string
  report: object
}

export function receiptFile(vault: string, id: string): string {
  return path.join(operationFolder(vault, id), 'receipt.json')
}

export function writeReceipt(vault: string, id: string, receipt: Receipt): void {
  writeDurably(receiptFile(vault, id), JSON.stringify(receipt))
}

/** `undefined` for a damaged one too: nothing but a repeated answer depends on it. */
export function readReceipt(vault: string, id: string): Receipt | undefined {
  const stored = unlessBad(() => readJsonFile(receiptFile(vault, id), LIMITS.storeBytes))
  return isDict(stored) && typeof stored.request === 'string' && isDict(stored.report)
    ? { request: stored.request, report: stored.report }
    : undefined
}

/** The operations whose command never came to its end. */
export function unreportedIds(vault: string): string[] {
  return operationIds(vault).filter((id) => fs.existsSync(receiptFile(vault, id)))
}
