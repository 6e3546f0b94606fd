import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { put, workspaceRecord, writeCache, writeLog } from '../fixtures/builder/files.ts'
import { workspaceStore } from '../fixtures/builder/home-cases.ts'
import { Random } from '../fixtures/builder/random.ts'
import { editedStore } from '../fixtures/builder/store-edits.ts'
import { PROJECT, richStory } from '../fixtures/builder/story.ts'
import { applyStoreEdits, editsBetween } from '../src/home/store-edits.ts'
import { CACHE_STORE, WORKSPACE_STORE } from '../src/home/stores.ts'
import { mendWorkspaces } from '../src/home/workspace-mend.ts'
import { workspaceRefusal } from '../src/home/workspace-rules.ts'
import { codesOf, dsh, scratch, snapshot } from './support/harness.ts'

const HERE = fs.realpathSync(PROJECT)
const cart = workspaceRecord(HERE, ['session-rich'], 'Cart')
const blog = workspaceRecord('/blog', ['session-post'], 'Blog')
const FLAGS = { archivedSessionIds: ['session-post'], pinnedSessionIds: ['session-rich'] }

const store = (workspaces: Record<string, unknown> = {}, global: object = {}) =>
  workspaceStore({ blog, cart, ...workspaces }, { ...FLAGS, ...global })
const healthy = store()
const twice = store({ blog: { ...blog, sessionIds: ['session-rich', 'session-post'] } })

function homeWith(content: object | string, file = WORKSPACE_STORE): string {
  const home = scratch()
  writeLog(home, richStory(4))
  put(path.join(home, file), content)
  return home
}
const storeIn = (home: string) => JSON.parse(fs.readFileSync(path.join(home, WORKSPACE_STORE), 'utf8'))

describe('a workspace.json that the host refuses', () => {
  test.each<[name: string, broken: object, hostWords: string, note: string, mended?: object]>([
    ['a session in two workspaces', twice, "accounted by both workspace 'blog' and workspace 'cart'", 'only in "Cart"'],
    [
      'a session twice in one workspace',
      store({ cart: { ...cart, sessionIds: ['session-rich', 'session-rich'] } }),
      "session 'session-rich' is accounted by both",
      'only in "Cart"',
    ],
    [
      'a session listed twice, but not in its own folder',
      store({
        blog: { ...blog, sessionIds: ['session-rich', 'session-post', 'session-rich'] },
        cart: { ...cart, sessionIds: [] },
      }),
      "session 'session-rich' is accounted by both",
      'only in "Cart"',
    ],
    [
      'two workspaces for one folder',
      store({ blog: workspaceRecord('/blog', []), copy: blog }),
      "path '/blog' is claimed by both workspace 'blog' and workspace 'copy'",
      'They become "Blog"',
    ],
    [
      'a workspace with the folder of another',
      store({ cart: { ...cart, path: '/blog' } }),
      "path '/blog' is claimed",
      'It gets that of its sessions',
    ],
    [
      'a repeat in the order',
      store({}, { workspaceIds: ['blog', 'cart', 'blog'] }),
      "repeats workspace 'blog'",
      'order',
    ],
    [
      'an order that names no record',
      store({}, { workspaceIds: ['blog', 'gone', 'cart'] }),
      "references missing workspace 'gone'",
      'gone has no record',
    ],
    ['a record outside the order', store({}, { workspaceIds: ['blog'] }), "'cart' is absent from registry", 'order'],
    [
      'an unfinished delete of a listed workspace',
      store({}, { pendingMutation: { operation: 'delete', workspaceId: 'cart' } }),
      "pending delete workspace 'cart' is still present",
      'unfinished create or delete',
    ],
    ['no folder', store({ cart: { ...cart, path: null } }), "record 'cart' in table", 'the folder of its sessions'],
    ['a record that is no object', store({ odd: 7 }), "record 'odd' in table", '"odd" is lost'],
    [
      'a lone id for a list',
      store({ cart: { ...cart, sessionIds: 'session-rich' } }),
      "record 'cart' in table",
      'a damaged list of sessions',
    ],
    [
      'no title',
      store({ blog: { ...blog, title: undefined } }),
      "record 'blog' in table",
      'its own is not valid',
      store({ blog: { ...blog, title: 'blog' } }),
    ],
    [
      'a time that is a number',
      store({ blog: { ...blog, updatedAt: 5 } }),
      "record 'blog' in table",
      'invented updatedAt',
      store({ blog: { ...blog, updatedAt: blog.createdAt } }),
    ],
    ['a null among the pins', store({}, { pinnedSessionIds: [null, 'session-rich'] }), 'stored global', 'pins'],
    ['no initialized flag', store({}, { initialized: undefined }), 'stored global', '`initialized` becomes true'],
    ['another version', { ...healthy, unit: { name: 'workspace', version: 1 } }, 'version 1 != expected 2', 'header'],
    ['no header', { ...healthy, unit: undefined }, 'missing or foreign unit header', 'header'],
    [
      'no tables',
      { ...healthy, tables: null },
      'tables is not an object',
      'their titles are lost',
      workspaceStore({}, { ...FLAGS, initialized: false }),
    ],
  ])('%s is named, mended and undone', async (_name, broken, hostWords, note, mended = healthy) => {
    const home = homeWith(broken)
    const before = snapshot(home)
    const { exit, findings } = await dsh(home, 'doctor')
    expect([exit, findings]).toMatchObject([
      1,
      [{ code: 'broken-store', hostError: expect.stringContaining(hostWords) }],
    ])
    expect((await dsh(home, 'explain', findings[0].hostError)).code).toBe('broken-store')

    const repair = await dsh(home, 'repair', '--yes')
    expect([repair.exit, repair.notes.join('\n')]).toEqual([0, expect.stringContaining(note)])
    expect(storeIn(home)).toEqual(mended)
    expect(codesOf(await dsh(home, 'doctor'))).toEqual([])

    await dsh(home, 'undo')
    expect(snapshot(home)).toEqual(before)
  })

  test('is set aside when it holds nothing to keep', async () => {
    const home = homeWith({ other: true })
    expect((await dsh(home, 'repair', '--yes')).notes.join()).toContain('goes to the backup')
    expect(fs.existsSync(path.join(home, WORKSPACE_STORE))).toBe(false)
  })

  test('is mended, and a pruned session listed again, by one repair', async () => {
    const home = homeWith(store({ cart: { ...cart, sessionIds: null } }))
    writeCache(home, richStory(4), 'Cart')
    await dsh(home, 'repair', '--yes')
    expect(storeIn(home)).toEqual(healthy)
  })

  test('stays as it is when one session is named, and is still reported', async () => {
    const home = homeWith(twice)
    expect(await dsh(home, 'repair', 'rich')).toMatchObject({ operation: null, findings: [{ code: 'broken-store' }] })
  })

  test('keeps, in an undo, what the host has listed since the repair', async () => {
    const home = homeWith(twice)
    await dsh(home, 'repair', '--yes')
    put(path.join(home, WORKSPACE_STORE), store({ blog: { ...blog, sessionIds: ['session-new', 'session-post'] } }))
    await dsh(home, 'undo')
    expect(storeIn(home).tables.workspaces.blog.sessionIds).toEqual(['session-rich', 'session-new', 'session-post'])
  })

  test('is blamed for a waiting session service, unless the registry names another cause', async () => {
    const waiting = 'session-controller: pending (waiting for service: workspaceRegistry)'
    const cause = 'workspace (@deepseek-ai/dsh-workspace): Error: corrupt session log: header line is not valid JSON'
    const codeFor = async (error: string) => (await dsh(scratch(), 'explain', error)).code
    expect([await codeFor(waiting), await codeFor(`${cause}\n${waiting}`)]).toEqual(['broken-store', 'bad-header'])
  })

  test('obeys every rule once mended, whatever the edit, and no change goes unsaid', () => {
    let mends = 0
    for (let seed = 0; seed < 3000; seed++) {
      const { store: edited, edits } = editedStore(
        JSON.parse(JSON.stringify(healthy)),
        1 + (seed % 4),
        new Random(seed),
      )
      const mended =
        workspaceRefusal(edited) && mendWorkspaces(edited, (id) => (id === 'session-rich' ? HERE : undefined))
      if (!mended) continue
      mends++
      const written = applyStoreEdits(edited, editsBetween(WORKSPACE_STORE, edited, mended.document))
      expect(written, edits.join('; ')).toEqual(mended.document)
      expect([workspaceRefusal(written), mended.notes.length > 0], edits.join('; ')).toEqual([undefined, true])
    }
    expect(mends).toBeGreaterThan(1500)
  })
})

describe('a workspace.json that the host accepts is left alone', () => {
  test.each<[string, object]>([
    ['with members that we do not know', store({ blog: { ...blog, colour: 'red' } }, { theme: 1 })],
    ['without `global`', { ...healthy, global: null }],
    ['while it is first being built', store({}, { initialized: false, workspaceIds: [] })],
    [
      'in the middle of a create',
      store(
        { copy: blog },
        { workspaceIds: ['blog', 'cart'], pendingMutation: { operation: 'create', workspaceId: 'copy' } },
      ),
    ],
  ])('%s', async (_name, content) => {
    const home = homeWith(content)
    expect([codesOf(await dsh(home, 'doctor')), (await dsh(home, 'repair', '--yes')).operation]).toEqual([[], null])
  })

  test('in a later version, if the installed host is newer than we know', async () => {
    const home = homeWith({ ...healthy, unit: { name: 'workspace', version: 3 } })
    const codesUnder = async (version: string) => {
      put(path.join(home, 'profiles/node_modules/@deepseek-ai/dsh/package.json'), { version })
      return codesOf(await dsh(home, 'doctor'))
    }
    expect([await codesUnder('0.2.1'), await codesUnder('0.3.0')]).toEqual([['broken-store'], []])
  })
})

test('an unreadable shared cache stops only a host that depends on it', async () => {
  const home = scratch()
  writeLog(home, richStory(0))
  put(path.join(home, CACHE_STORE), Buffer.alloc(64))
  const severityUnder = async (host: string) => (await dsh(home, 'doctor', '--host', host)).findings[0]?.severity
  expect([await severityUnder('v0'), await severityUnder('v3'), await severityUnder('v4')]).toEqual([
    'error',
    'warning',
    undefined,
  ])
})

test.each([
  ['only zeros is set aside', '\0\0\0\0', false],
  ['anything else stays', '\0\0key: value', true],
])('a key file that holds %s', async (_name, content, stays) => {
  const home = homeWith(content, '.credentials.yaml')
  await dsh(home, 'repair', '--yes')
  expect(fs.existsSync(path.join(home, '.credentials.yaml'))).toBe(stays)
})
