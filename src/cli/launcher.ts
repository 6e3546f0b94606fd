// A plugin of the host that is the whole of a profile, so that the host's own `dsh doctor` runs our command.
import { run } from './program.ts'

interface Launcher {
  cmdlineArgs: { get(): readonly string[] }
  appExit(code: number): void
  appReady: { onReady(start: () => void): unknown }
  effect(start: () => () => unknown): unknown
}

export const inject = ['cmdlineArgs', 'appExit', 'appReady']

export function apply(ctx: Launcher, { command }: { command: string }): void {
  const interruption = new AbortController()
  let running: Promise<number> | undefined
  // On Ctrl-C the host disposes of its plugins, and waits for this.
  ctx.effect(() => () => {
    interruption.abort()
    return running
  })
  ctx.appReady.onReady(async () => {
    const { stdin, stdout, stderr, env } = process
    running = run([command, ...ctx.cmdlineArgs.get()], {
      stdin,
      stdout,
      stderr,
      env,
      program: 'dsh',
      signal: interruption.signal,
    })
    const exitCode = await running
    stdout.write('', () => ctx.appExit(exitCode))
  })
}
