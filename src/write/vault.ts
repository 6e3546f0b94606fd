import fs from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { failure, ifPresent, orNothing, type SurgeonError } from '../errors.ts'
import { folderInProfile, installedFolder, linkToCopyIn } from '../home/bundles.ts'
import type { Home } from '../home/home.ts'
import { operationFolder, WORK } from '../home/journal.ts'
import { profileDirs } from '../home/layers.ts'
import { handToOwnerOf, loadLock, type Release, SESSION_LOCK } from '../home/lock.ts'
import { requireRegular } from '../home/side-file.ts'
import { clearRetiredProfile, discard, makeFolder, move, removeEmptyTree } from './commit/disk.ts'

/** Lets other threads stage files under this run's lock: the length of the folder's name once it is open, then that name. */
export type Loan = SharedArrayBuffer

const LOAN_BYTES = 16_384

/** Our own folder in a home, and every lock that one command holds. Nothing is created until it is needed. */
export class Vault {
  /** For the dry run of a host that holds a session itself, and lets go of it before the change. */
  ignoresSessionLocks = false
  private readonly releases = new Map<string, Release>()
  private readonly last: string[] = []
  private readonly retiredProfiles: string[] = []
  private readonly shownNames = new Map<string, string>()
  private work: string | undefined
  private files = 0
  readonly loan: Loan = new SharedArrayBuffer(LOAN_BYTES)

  /** A dry run stages in the system's temporary folder and only probes locks. */
  constructor(
    readonly home: Pick<Home, 'vault' | 'base' | 'root' | 'dir'>,
    readonly dryRun: boolean,
  ) {}

  /** Excludes other runs of this tool until `close`. */
  async open(): Promise<string> {
    if (this.work) return this.work
    if (this.dryRun) {
      return this.workingIn(fs.mkdtempSync(path.join(tmpdir(), 'dsh-surgeon-')))
    }
    makeFolder(this.home.vault)
    if (!(await this.hold(path.join(this.home.vault, 'surgeon.lock'), 'take'))) {
      throw failure('locked', {
        en: 'Another dsh-surgeon is writing to this home. Run this again when it has ended.',
        zh: '另一个 dsh-surgeon 正在写入这个主目录。请等它结束后重新运行。',
      })
    }
    const work = path.join(this.home.vault, WORK)
    discard(work)
    fs.mkdirSync(work, { mode: 0o700 })
    // A crash under sudo leaves this folder, and the user's next run must be able to clear it.
    handToOwnerOf(this.home.vault, work)
    return this.workingIn(work)
  }

  /** A name for a file that lasts until `close`. */
  async scratchFile(): Promise<string> {
    return path.join(await this.open(), String(this.files++))
  }

  showAs(folder: string, name: string): void {
    this.shownNames.set(folder, name)
  }

  /** A copy of plain data in which the folders of `showAs` have the names that the user knows. */
  shown<Data>(data: Data): Data {
    if (this.shownNames.size === 0) return data
    const renamed = (text: string): string =>
      [...this.shownNames].reduce((done, [folder, name]) => done.replaceAll(folder, () => name), text)
    return JSON.parse(JSON.stringify(data, (_, value) => (typeof value === 'string' ? renamed(value) : value)))
  }

  /** Throws if a host has the session open. Holds nothing, so that a prompt does not keep the host out. */
  async probeSession(dir: string): Promise<void> {
    if (this.ignoresSessionLocks) return
    const file = path.join(dir, SESSION_LOCK)
    if (this.releases.has(file)) return
    requireRegular(file)
    const release = (await loadLock())(file, 'probe')
    if (!release) throw heldBy(dir)
    release()
  }

  async lockSession(dir: string): Promise<void> {
    // No host serves a stray log's folder unless one has left its lock file there.
    const mode = this.dryRun || this.home.dir === undefined ? 'probe' : 'take'
    if (!(await this.hold(path.join(dir, SESSION_LOCK), mode))) throw heldBy(dir)
  }

  absolute(stored: string): string {
    return path.resolve(this.home.base, stored)
  }

  relative(file: string): string {
    return path.relative(this.home.base, file).replaceAll(path.sep, '/')
  }

  /** Makes the removal of `file` this run's last change to the disk, still under its locks. */
  removeOnClose(file: string): void {
    this.last.push(file)
  }

  /** If this run removes the manifest of the profile in `dir`, what the host has generated there goes afterwards. */
  retireProfileOnClose(dir: string): void {
    this.retiredProfiles.push(dir)
  }

  /** Deletes an operation's journal and backups for good. */
  async dropOperation(id: string): Promise<void> {
    // One rename takes it away whole, and the next run clears what a crash leaves in the work folder.
    move(operationFolder(this.home.vault, id), await this.scratchFile())
  }

  close(): void {
    try {
      if (this.work && !this.dryRun) this.tidy()
      if (this.work) discard(this.work)
      for (const file of this.last.splice(0)) discard(file)
    } finally {
      for (const release of this.releases.values()) release()
      this.releases.clear()
      this.work = undefined
    }
  }

  private tidy(): void {
    const hasManifest = (dir: string): boolean => fs.existsSync(path.join(dir, 'package.json'))
    for (const dir of this.retiredProfiles.splice(0)) if (!hasManifest(dir)) clearRetiredProfile(dir)
    // Changes name only files, so an uninstall, an undo or a rollback leaves the folders of our package behind.
    // Node would stop at such a folder in a profile, and not go on to the home's copy.
    const profiles = (orNothing(() => profileDirs(this.home.base)) ?? []).filter((dir) => !linkToCopyIn(dir))
    for (const copy of [installedFolder(this.home.base), ...profiles.map((dir) => folderInProfile(dir))])
      if (!hasManifest(copy)) removeEmptyTree(copy)
  }

  private workingIn(folder: string): string {
    this.work = folder
    Atomics.store(new Int32Array(this.loan), 0, Buffer.from(this.loan, 4).write(folder))
    return folder
  }

  private async hold(file: string, mode: 'take' | 'probe'): Promise<boolean> {
    if (this.releases.has(file) || !ifPresent(() => fs.statSync(path.dirname(file)))) return true
    requireRegular(file)
    const release = (await loadLock())(file, mode)
    if (release) this.releases.set(file, release)
    return release !== undefined
  }
}

/** A helper thread's vault. It takes no lock, and can stage files only once the lender has opened its own. */
export class BorrowedVault extends Vault {
  private folder: string | undefined

  constructor(
    home: Vault['home'],
    private readonly borrowed: Loan,
  ) {
    super(home, true)
  }

  override async open(): Promise<string> {
    const length = Atomics.load(new Int32Array(this.borrowed), 0)
    if (length === 0) throw failure('locked', { en: 'The lock is not taken yet.', zh: '尚未获取锁。' })
    if (this.folder === undefined) {
      const work = Buffer.from(this.borrowed, 4, length).toString()
      this.folder = fs.mkdtempSync(path.join(work, 'helper-'))
      handToOwnerOf(work, this.folder)
    }
    return this.folder
  }
}

function heldBy(dir: string): SurgeonError {
  return failure('locked', {
    en: `A host has ${path.basename(dir)} open. Close the session there, or stop the host, and run this again.`,
    zh: `有宿主正打开着 ${path.basename(dir)}。请在宿主中关闭该会话或退出宿主，然后重新运行。`,
  })
}
