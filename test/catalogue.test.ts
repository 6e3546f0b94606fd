import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { problemCodes } from '../src/index.ts'
import { phraseIds } from '../src/text/phrase.ts'
import { ROOT } from './support/harness.ts'

test('every file of a problem is in the catalogue, under its own name', () => {
  const files = fs.readdirSync(path.join(ROOT, 'src/rules/problems')).map((file) => path.basename(file, '.ts'))
  expect(
    problemCodes()
      .map(({ code }) => code)
      .sort(),
  ).toEqual(files.sort())
})

test('every phrase that a released journal may hold still has its words', () => {
  const released = fs.readFileSync(path.join(ROOT, 'fixtures/released-phrases.txt'), 'utf8').trim().split('\n')
  expect(phraseIds()).toEqual(expect.arrayContaining(released))
})

test('our own failures are made where both languages are required', () => {
  const sources = fs
    .readdirSync(path.join(ROOT, 'src'), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
  expect(
    sources.filter((file) => fs.readFileSync(path.join(ROOT, 'src', file), 'utf8').includes('new SurgeonError(')),
  ).toEqual(['errors.ts'])
})
