import fs from 'node:fs'
import path from 'node:path'

/** A log may come from another system than this one, so a path is read by its own look. */
function styleOf(dir: string): path.PlatformPath {
  return /^([A-Za-z]:([\\/]|$)|\\\\)/.test(dir) ? path.win32 : path.posix
}

export function isAbsoluteAnywhere(dir: string): boolean {
  return styleOf(dir).isAbsolute(dir)
}

/** A path for a header: a relative one starts here, and one that exists is its real path, as the host would record it. */
export function projectPath(dir: string): string {
  const style = isAbsoluteAnywhere(dir) ? styleOf(dir) : path
  const absolute = style.resolve(dir)
  // Only the system's own call gives the letter case that is on the disk, and the host compares paths exactly.
  return fs.existsSync(absolute) ? fs.realpathSync.native(absolute) : absolute
}

/** Where `cwd` is once the folder `from` has become `to`; `undefined` if it is not in that folder. */
export function followed(cwd: string, from: string, to: string): string | undefined {
  if (cwd === from) return to
  const style = styleOf(from)
  if (style !== styleOf(cwd) || !isAbsoluteAnywhere(cwd) || !isAbsoluteAnywhere(from)) return undefined
  const inside = style.relative(from, cwd)
  const parts = inside.split(style.sep)
  return parts[0] === '..' || style.isAbsolute(inside) ? undefined : styleOf(to).join(to, ...parts)
}

export function projectName(dir: string): string {
  return styleOf(dir).basename(dir)
}
