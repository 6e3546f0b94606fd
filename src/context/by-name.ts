/** Those that a `<session>` argument names, among sessions that have no log: by id, else by its start, else by a part of the title. */
export function matchingSessions<Session extends { id: string; title?: string | undefined }>(
  all: readonly Session[],
  text: string,
): Session[] {
  const tests = [
    ({ id }: Session) => id === text,
    ({ id }: Session) => id.startsWith(text) || id.startsWith(`session-${text}`),
    ({ title }: Session) => title?.toLowerCase().includes(text.toLowerCase()),
  ]
  return (text && tests.map((test) => all.filter(test)).find(({ length }) => length > 0)) || []
}
