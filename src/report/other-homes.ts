import { type Context, commandLine } from '../context/context.ts'
import { homesBeside, type KnownHome } from '../home/desktop-apps.ts'

export interface OtherHome extends KnownHome {
  /** Runs the same command on that home. */
  command: string
}

export interface OtherHomes {
  /** The person's other homes, which this command did not read. */
  otherHomes?: OtherHome[]
}

/** A running host is concerned with its own home alone, and a stray log with none. */
export function otherHomesFor({ home, options }: Context, ...command: string[]): OtherHomes {
  const { live, env = process.env, program } = options
  const others = live || home.dir === undefined ? [] : homesBeside(home.dir, env)
  // --host, --root and --presets describe this home, so they are not passed on.
  const otherHomes = others.map((other) => ({
    ...other,
    command: commandLine(command, { program, home: other.home }),
  }))
  return otherHomes.length > 0 ? { otherHomes } : {}
}
