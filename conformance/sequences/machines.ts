// The two homes that every sequence starts from. The real host writes them, so no corpus is needed.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { emptyHome } from '../host.ts'
import { promptFor, type Visit, type VisitOptions, visitHome } from './web-host.ts'

export interface Machines {
  /** The home that the commands work on. */
  here: string
  /** The other machine's home, which is only ever a source for `import`. */
  there: string
  /** Folders that exist. The first two hold the sessions at the start. */
  projects: string[]
}

/** PNG files of one pixel. */
export const IMAGES = {
  /** Two sessions on each machine show it. */
  shared: 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC',
  /** The host stored it, but no log names it, so `clean` has something to free. */
  unsent: 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGNg+M8AAAICAQB7CYF4AAAAAElFTkSuQmCC',
  /** At the start only the other machine has it. */
  foreign: 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGNgYPgPAAEDAQAIicLsAAAAAElFTkSuQmCC',
}

export function copyHome(from: string, to: string): string {
  fs.cpSync(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true })
  return to
}

async function record(home: string, visits: Visit[], options?: VisitOptions): Promise<void> {
  assert.deepEqual((await visitHome(home, visits, options)).errors, [])
}

/**
 * The machines share a past and have then gone on apart. So the other machine has a longer copy of some sessions,
 * a diverged copy of one, the same copy of the rest, and one session of its own.
 */
export async function recordMachines(): Promise<Machines> {
  const parent = emptyHome('projects')
  const projects = ['shop', 'blog', 'shop-moved', 'elsewhere'].map((name) => path.join(parent, name))
  for (const project of projects) fs.mkdirSync(project)
  const [shop, blog] = projects
  const here = emptyHome('recorded-here')
  await record(here, [
    { id: 'session-cart', folder: shop, text: promptFor('cart 1') },
    { id: 'session-cart', text: promptFor('cart 2', 'bash') },
    { id: 'session-cart', text: promptFor('cart 3'), image: IMAGES.shared },
    { id: 'session-parent', folder: shop, text: promptFor('parent 1') },
    { id: 'session-parent', text: promptFor('parent 2', 'subagent') },
    { id: 'session-parent', text: promptFor('parent 3') },
    { id: 'session-post', folder: blog, text: promptFor('post 1', 'bash') },
    { id: 'session-post', fork: true, text: promptFor('fork 2') },
    { id: 'session-post', text: promptFor('post 2'), image: IMAGES.shared },
    { id: 'session-post', text: promptFor('post 3'), unsentImage: IMAGES.unsent },
  ])
  await record(
    here,
    [
      { id: 'session-lead', folder: blog, text: promptFor('lead 1') },
      { id: 'session-lead', text: promptFor('lead 2', 'spawn_teammate') },
      { id: 'session-lead', text: promptFor('lead 3') },
    ],
    { teams: true },
  )
  const there = copyHome(here, emptyHome('recorded-there'))
  await Promise.all([
    record(here, [{ id: 'session-post', text: promptFor('post 4 here') }]),
    record(there, [
      { id: 'session-cart', text: promptFor('cart 4', 'bash') },
      { id: 'session-cart', text: promptFor('cart 5') },
      { id: 'session-parent', text: promptFor('parent 4') },
      { id: 'session-post', text: promptFor('post 4 there') },
      { id: 'session-travel', folder: shop, text: promptFor('travel 1'), image: IMAGES.foreign },
      { id: 'session-travel', text: promptFor('travel 2') },
    ]),
  ])
  return { here, there, projects }
}
