/**
 * The sessions that a `<session>` argument names, among some that have no log. It is tried as a whole id, then as the
 * start of an id, then as a part of a title.
 */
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
