// Reads the logs of a home with Node's own zstd, so that what they hold is not taken on the product's word.
import fs from 'node:fs'
import path from 'node:path'
import zlib from 'node:zlib'
import { isDigest, markersIn } from './markers.ts'

/** A marker in a message of the conversation. */
export interface Word {
  marker: string
  seq: number
  turn: number
}

export interface StoredLog {
  id: string
  file: string
  /** 0 if the header cannot be read. */
  createdAt: number
  cwd: string | undefined
  isChild: boolean
  parent: string | undefined
  isFork: boolean
  turns: number
  /** The names that its Team has had. */
  members: string[]
  words: Word[]
}

interface Row {
  type?: string
  seq?: number
  data?: { turn?: number; member?: { name?: string } }
  createdAt?: number
  cwd?: string
  origin?: string
  parentSession?: string
  isSeeded?: boolean
}

const FRAME_START = Buffer.from([0x28, 0xb5, 0x2f, 0xfd])
const MESSAGES = ['user/message', 'assistant/message', 'tool/result']
const { zstdDecompressSync } = zlib as unknown as { zstdDecompressSync(frame: Buffer): Buffer }

export function frameStarts(bytes: Buffer): number[] {
  const starts: number[] = []
  for (let at = bytes.indexOf(FRAME_START); at >= 0; at = bytes.indexOf(FRAME_START, at + 1)) starts.push(at)
  return starts
}

/** The rows of every frame that is whole, also behind damage. The decoder stops at the end of the first frame. */
function rowsIn(bytes: Buffer): Row[] {
  // Node does not complain of a frame that the end of its input cuts short, but does of a wrong checksum.
  const padded = Buffer.concat([bytes, Buffer.alloc(1 << 17)])
  return frameStarts(bytes).flatMap((start) => {
    try {
      const lines = zstdDecompressSync(padded.subarray(start)).toString().trimEnd().split('\n')
      return lines.map((line): Row => JSON.parse(line))
    } catch {
      return []
    }
  })
}

function readLog(file: string): StoredLog {
  const rows = rowsIn(fs.readFileSync(file))
  const header = rows.find(({ type }) => type === 'session')
  const words: Word[] = []
  let turn = 0
  for (const { type = '', seq = -1, data } of rows) {
    // Most events name their turn, which helps when its start is in a damaged frame.
    turn = data?.turn ?? turn
    const text = JSON.stringify(data)
    // A quotation in a digest must not hide the loss of the message itself.
    if (!MESSAGES.includes(type) || isDigest(text)) continue
    for (const marker of new Set(markersIn(text))) words.push({ marker, seq, turn })
  }
  return {
    id: path.basename(path.dirname(file)),
    file,
    createdAt: header?.createdAt ?? 0,
    cwd: header?.cwd,
    isChild: header?.origin === 'subagent',
    parent: header?.parentSession,
    isFork: header?.isSeeded ?? false,
    turns: turn,
    members: [...new Set(rows.flatMap(({ data }) => data?.member?.name ?? []))],
    words,
  }
}

/** Some ids are random, so the order is by age and content. A seed then picks the same session in every run. */
export function readLogs(home: string): StoredLog[] {
  const root = path.join(home, 'sessions')
  const text = ({ words }: StoredLog): string => words.map(({ marker }) => marker).join()
  return fs
    .readdirSync(root, { recursive: true, encoding: 'utf8' })
    .filter((name) => path.basename(name) === 'session.v4.jsonl.zstd')
    .map((name) => readLog(path.join(root, name)))
    .sort((a, b) => a.createdAt - b.createdAt || text(a).localeCompare(text(b)))
}
