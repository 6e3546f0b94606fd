// The script inside the executable. It unpacks the package, and runs the same command as npm's users get.
import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import { getAsset, getRawAsset } from 'node:sea'
import { isatty } from 'node:tty'
import { languageFor } from '../../src/cli/language.ts'
import { orNothing, SurgeonError, textOfError } from '../../src/errors.ts'
import { printableLines } from '../../src/text/words.ts'
import { placesToUnpack } from './places.ts'
import { type Payload, unpack } from './unpack.ts'

/** Says where each file lies in the asset `files`. Both are written by `build.ts`, into the same executable. */
export interface Index {
  id: string
  files: { name: string; start: number; length: number; isProgram: boolean }[]
}

const args = process.argv.slice(2)
const language = languageFor(args, process.env)

function carriedPayload(): Payload {
  const { id, files }: Index = JSON.parse(getAsset('index', 'utf8'))
  const all = getRawAsset('files') as ArrayBuffer
  return { id, files: files.map((file) => ({ ...file, bytes: new Uint8Array(all, file.start, file.length) })) }
}

function giveUp(reasons: readonly string[]): void {
  const message = {
    en: [
      'There is no folder to unpack this program into.',
      ...reasons,
      'Set DSH_SURGEON_UNPACK_DIR to a folder of your own with 30 MB free. Nothing was changed.',
    ],
    zh: [
      '没有可用于解压本程序的文件夹。',
      ...reasons,
      '请把 DSH_SURGEON_UNPACK_DIR 设为你自己的、有 30 MB 可用空间的文件夹。未做任何更改。',
    ],
  }[language].join('\n')
  process.exitCode = 4
  if (args.includes('--json')) console.log(JSON.stringify({ error: { code: 'write-failed', message } }, undefined, 2))
  else console.error(printableLines(message))
  // After a double click the window would close before anyone could read this.
  if (args.length === 0 && isatty(0) && isatty(2)) {
    console.error({ en: 'Press Enter to close.', zh: '按回车键关闭。' }[language])
    orNothing(() => fs.readSync(0, Buffer.alloc(256)))
  }
}

function unpackSomewhere(): string | undefined {
  const payload = carriedPayload()
  const reasons: string[] = []
  for (const place of placesToUnpack(process.env)) {
    try {
      return unpack(place, payload)
    } catch (error) {
      reasons.push(`  ${place}: ${(error instanceof SurgeonError ? error.text : textOfError(error))[language]}`)
    }
  }
  return void giveUp(reasons)
}

Reflect.set(globalThis, Symbol.for('dsh-surgeon.executable'), true)
const folder = unpackSomewhere()
if (folder) createRequire(path.join(folder, 'package.json'))('./dist/main.cjs')
