// Baseline: decode every frame and parse every line, and check nothing.
import { loadCodecs } from '../src/frames/load.ts'
import { readPieces } from '../src/frames/read.ts'
import { ByteSource } from '../src/frames/source.ts'

await loadCodecs()
const source = ByteSource.open(process.argv[2] as string)
for (const piece of readPieces(source, 'zstd', { start: 0, end: source.size })) {
  if (piece.kind === 'text') for (const line of piece.bytes.toString().split('\n')) if (line) JSON.parse(line)
}
