import { failure } from './errors.ts'

export interface Progress {
  label: string
  /** From 0 to 1. */
  fraction: number
}

const BREATH_MS = 80

/** Lets long synchronous loops report progress and notice Ctrl-C. */
export class Pace {
  label = ''
  private calls = 0
  private nextBreath = Date.now() + BREATH_MS

  constructor(
    private readonly signal?: AbortSignal,
    private readonly onProgress?: (progress: Progress) => void,
  ) {}

  /** Cheap enough to ask once per row. */
  due(): boolean {
    return (++this.calls & 63) === 0 && Date.now() >= this.nextBreath
  }

  async breathe(fraction: number): Promise<void> {
    this.onProgress?.({ label: this.label, fraction })
    await new Promise(setImmediate)
    if (this.signal?.aborted)
      throw failure('interrupted', { en: 'Interrupted. Nothing was changed.', zh: '已中断。未做任何更改。' })
    this.nextBreath = Date.now() + BREATH_MS
  }
}
