// Runs inside the host: stores a file or reads one back, with the host's own store, and writes down the result.
import fs from 'node:fs'

export const inject = ['attachments']

async function read(store, reference) {
  const chunks = []
  for await (const chunk of store.readFileStream(reference)) chunks.push(chunk)
  return Buffer.concat(chunks).toString()
}

export async function apply({ attachments }, { save, reference, out }) {
  const work = save ? attachments.saveFile({ data: Buffer.from(save), name: 'keys.env' }) : read(attachments, reference)
  fs.writeFileSync(`${out}.tmp`, JSON.stringify(await work.catch((error) => error.code)))
  fs.renameSync(`${out}.tmp`, out)
}
