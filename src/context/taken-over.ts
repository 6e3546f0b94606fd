import { failure, type SurgeonError } from '../errors.ts'
import { type Takeover, takeoverOf } from '../home/database.ts'
import { brief } from '../json.ts'

export function takenOverError(id: string, { folder, doubt }: Takeover): SurgeonError {
  return failure(
    'unsupported',
    doubt
      ? {
          en: `${folder} cannot be read (${doubt}), so the host may keep ${brief(id)} in its SQLite database. The session was left alone.`,
          zh: `无法读取 ${folder}（${doubt}），因此宿主可能把 ${brief(id)} 保存在 SQLite 数据库中。该会话未作改动。`,
        }
      : {
          en: `The host keeps ${brief(id)} in its SQLite database, which dsh-surgeon neither reads nor changes. The session was left alone. \`explain stale-log\` says more.`,
          zh: `宿主把 ${brief(id)} 保存在 SQLite 数据库中，dsh-surgeon 不会读取或更改它。该会话未作改动。详见 \`explain stale-log\`。`,
        },
  )
}

/** For a command that would otherwise call the session missing, or decide something from its stale log. */
export function refuseIfTakenOver(root: string, id: string): void {
  const takeover = takeoverOf(root, id)
  if (takeover) throw takenOverError(id, takeover)
}
