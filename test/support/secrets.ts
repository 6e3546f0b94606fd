// Looks for a secret without the product's reader or its idea of where secrets hide.
import fs from 'node:fs'
import path from 'node:path'
import { decompress } from 'fzstd'

export const KEY = 'sk-9fQ2xLr7TzWb41VmKd83HnYc5PaGe6Uj'
const PART = 8

const PIECES =
  /"(?:texts|args)":(\[(?:"(?:[^"\\]|\\.)*",?)*\])|-delta",[^{}]*?"(?:text|argumentsDelta)":("(?:[^"\\]|\\.)*")/g

function textsOf(file: string): string[] {
  const bytes = fs.readFileSync(file)
  const text = (bytes.toString('hex', 0, 4) === '28b52ffd' ? Buffer.from(decompress(bytes)) : bytes).toString()
  return [
    text,
    Array.from(text.matchAll(PIECES), ([, run, one]) => JSON.parse(run ?? one))
      .flat()
      .join(''),
  ]
}

/** The files under the folders that hold any eight characters of the secret, decoded and with their streams joined. */
export function holders(secret: string, ...folders: string[]): string[] {
  const parts = Array.from({ length: secret.length - PART + 1 }, (_, at) => secret.slice(at, at + PART))
  return folders
    .flatMap((folder) =>
      (fs.readdirSync(folder, { recursive: true }) as string[]).map((name) => path.join(folder, name)),
    )
    .filter(
      (file) => fs.statSync(file).isFile() && textsOf(file).some((text) => parts.some((part) => text.includes(part))),
    )
}
