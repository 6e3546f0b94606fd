import { expect, onTestFinished, test, vi } from 'vitest'
import library from 'zstd-codec'
import { encode } from '../fixtures/builder/files.ts'

test('a new frame is refused if the encoder gives nothing, or a frame of other bytes', async () => {
  const answers = [null, encode(Buffer.from('{"said":"no"}\n'))]
  class Simple {
    compress = () => answers.shift()
  }
  const spy = vi.spyOn(library.ZstdCodec, 'run').mockImplementation((ready: any) => ready({ Simple }))
  onTestFinished(() => spy.mockRestore())
  // The query gives this test a module, and so an encoder, of its own.
  const faulty = await (await import('../src/frames/encode.ts?faulty')).loadEncoder()
  const attempt = () => faulty(Buffer.from('{"said":"yes"}\n'))
  expect(attempt).toThrow('did not decode to what was put in')
  expect(attempt).toThrow('did not decode to what was put in')
  expect(answers).toEqual([])
})
