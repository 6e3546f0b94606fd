// What the plugin's witness has seen in a session. It holds no text of the conversation.

import * as z from 'zod'
import { Notebook } from './notebook.ts'

const SEEN = z.object({
  name: z.string(),
  file: z.string(),
  code: z.string(),
  type: z.string(),
  /** The event did not reach the log. */
  refused: z.boolean(),
  told: z.boolean(),
})
const ENTRY = z.object({ seen: z.array(SEEN) })

export type Seen = z.infer<typeof SEEN>

export class Testimony {
  private readonly notebook: Notebook

  constructor(home: string) {
    this.notebook = new Notebook(home, 'witness')
  }

  /** Throws for a record that is damaged or newer, so that nobody writes over it. */
  read(session: string): Seen[] {
    const entry = this.notebook.read(session)
    return entry ? ENTRY.parse(entry).seen : []
  }

  write(session: string, seen: readonly Seen[]): void {
    this.notebook.write(session, { seen })
  }
}
