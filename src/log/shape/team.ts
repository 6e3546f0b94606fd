import { arrayOf, closed, type Members, nonEmpty, oneOf, open, positive, type Schema, string } from './parts.ts'

const built = new Map<string, Schema>()

/** Migration from v0 to v2 accepts only payload version 1; hosts from v3 on replay only version 2. */
export function teamPayload(type: string, version: 1 | 2): Schema {
  const key = `${type} ${version}`
  const schema = built.get(key) ?? teamSchema(type, version, arrayOf(open({ type: nonEmpty })))
  built.set(key, schema)
  return schema
}

export function teamSchema(type: string, version: 1 | 2, content: Schema): Schema {
  const own = (members: Members): Schema => closed({ version: oneOf(version), teamId: nonEmpty, ...members })
  const id = nonEmpty
  if (type === 'team/member') {
    const phase = oneOf('provisioning', 'active', 'failed')
    const identity = { id, name: string, provider: string, context: oneOf('fresh', 'fork') }
    return own({ member: closed({ ...identity, description: string, phase }, { error: string }) })
  }
  if (type === 'team/task') {
    const status = oneOf('pending', 'in_progress', 'completed', 'deleted')
    const lists = { blockedBy: arrayOf(id), writeScopes: arrayOf(string) }
    const task = closed(
      { id, revision: positive, subject: string, description: string, status, ...lists },
      { ownerId: id, ...(version === 2 && { ownerName: string }) },
    )
    return own({ task })
  }
  if (type === 'team/message/delivered') return own({ messageId: id, targetId: id })
  const delivery: Members = version === 1 ? { delivery: oneOf('quiet', 'wakeup') } : {}
  return own({ message: closed({ id, senderId: id, senderName: string, targetId: id, content, ...delivery }) })
}
