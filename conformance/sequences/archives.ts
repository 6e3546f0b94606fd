// What the checks need to know of the archives that `compact --split` makes.

/** The session that an archive was split from. Any other session is its own. A branch counts as the session that it left. */
function ownerOf(id: string): string {
  return id.replace(/^((branch-[0-9a-f]{8}|archive-\d+-\d+-[0-9a-f]{6})-)+/, '')
}

export function isArchive(id: string): boolean {
  return /^(branch-[0-9a-f]{8}-)?archive-/.test(id)
}

/** Whether turns may move between the two with no loss: into an archive by a split, and back by its undo. */
export function sharesTurns(one: string, other: string): boolean {
  return (isArchive(one) || isArchive(other)) && ownerOf(one) === ownerOf(other)
}
