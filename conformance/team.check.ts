import assert from 'node:assert/strict'
import { test } from 'node:test'
import { writeLog } from '../fixtures/builder/files.ts'
import { Story, text } from '../fixtures/builder/story.ts'
import { dsh, snapshot } from '../test/support/run.ts'
import { copyOf, emptyHome, judge, logsIn, readWithHost, restoreOnNewest } from './host.ts'
import { folderOf, testOn } from './real-logs.ts'

const PRO = 'deepseek-official/deepseek-v4-pro'

/** Each with the roster that the host's projection must show afterwards. */
const COMMANDS: [argv: string[], roster: string[]][] = [
  [['set-preset', 'LEAD', 'read-only', '--members'], ['reviewer']],
  [['routes', 'set', 'LEAD', PRO], ['reviewer']],
  [['set-model', 'LEAD', PRO, '--member', 'reviewer', '--effort', 'low'], ['reviewer']],
  [['set-model', 'LEAD', '--members', '--follow-lead'], ['reviewer']],
  [['set-model', 'LEAD', 'other/model/x', '--force'], ['reviewer']],
  [
    ['rename-member', 'LEAD', 'reviewer', 'auditor'],
    ['reviewer', 'auditor'],
  ],
  [
    ['rename-member', 'LEAD', 'reviewer', 'second', '--label', 'Second', '--model', PRO],
    ['reviewer', 'auditor', 'second'],
  ],
  [
    ['rename-member', 'LEAD', 'auditor', 'judge', '--in-place'],
    ['reviewer', 'judge', 'second'],
  ],
  [
    ['add-member', 'LEAD', 'tester', '--description', 'Tests', '--model', PRO, '--preset', 'read-only'],
    ['reviewer', 'judge', 'second', 'tester'],
  ],
]

async function runAll(home: string, lead: string): Promise<void> {
  const before = snapshot(home)
  for (const [argv, roster] of COMMANDS) {
    const report = await dsh(home, ...argv.map((word) => (word === 'LEAD' ? lead : word)))
    assert.ok(report.exit === 0 && report.operation, `${argv.join(' ')}: ${report.error?.message}`)
    const logs = logsIn(home)
    for (const id of new Set([lead, ...report.sessions.map((outcome) => outcome.id)]))
      assert.equal(await restoreOnNewest(logs.get(id) as string), undefined, argv.join(' '))
    const team = await judge.foldTeam(lead, readWithHost(logs.get(lead) as string).events)
    assert.equal(team.failure, undefined)
    assert.deepEqual(
      team.members.map(({ name, phase }) => [name, phase]),
      roster.map((name) => [name, 'active']),
    )
    assert.ok((await dsh(home, 'members', lead)).members.every(({ resumable }) => resumable))
  }
  for (const _ of COMMANDS) assert.equal((await dsh(home, 'undo')).exit, 0)
  assert.deepEqual(snapshot(home), before)
}

for (const [home, lead] of [
  ['recorded/v4', 'session-team'],
  ['corpus/recorded-v2-v4', 'session-44850e1a-ac19-4dd3-a865-16e7151e3322'],
] as const)
  testOn([home], `${home}: a Team that the host wrote`, () => runAll(copyOf(folderOf(home)), lead))

const MEMBERS: Record<string, (member: Story) => unknown> = {
  'a title that cites messages': () => {},
  'a compaction': (member) => member.compact().turn('Go on.', 'Done.'),
  'delivery markers': (member) =>
    member.emit('session-log-deepseek/delivery-accepted', {
      sessionId: member.header.id,
      throughSeq: 5,
      sessionFormatVersion: member.format,
    }),
  'queued input and an open turn': (member) =>
    member.turn('Run it.', '', { calls: [1], crash: true }).queue('And then this.'),
}

for (const format of [3, 4]) {
  for (const forked of [false, true]) {
    for (const [trait, add] of Object.entries(MEMBERS)) {
      test(`a v${format} member${forked ? ' that is a fork,' : ''} with ${trait}`, () => {
        const home = emptyHome()
        const lead = new Story(format, 'session-lead').preset('workspace-write').turn('Review the cart.', 'I will ask.')
        const member = lead
          .spawn('member', 'reviewer', forked)
          .turn('Look at cart.ts.', 'It rounds twice.', { calls: [1] })
        add(member)
        lead.team('team/task', {
          task: {
            id: 't',
            revision: 1,
            subject: 's',
            description: 'd',
            status: 'pending',
            ownerId: 'member',
            blockedBy: [],
            writeScopes: [],
          },
        })
        lead.team('team/message/queued', {
          message: {
            id: 'mail',
            senderId: 'session-lead',
            senderName: 'lead',
            targetId: 'member',
            content: text('Hello'),
          },
        })
        for (const log of [lead, member]) writeLog(home, log)
        return runAll(home, 'session-lead')
      })
    }
  }
}
