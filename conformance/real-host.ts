// The makers' own build of the v4 host as the judge. It runs on copies of scratch homes, against a scripted model.
import path from 'node:path'
import { pathToFileURL } from 'node:url'

/** One of the scripts that install, start and drive the host. `run` says where they are. */
export const hostTool = (name: string): Promise<any> =>
  import(pathToFileURL(path.resolve(process.env.HOST_V4 as string, `${name}.mjs`)).href)

export interface Verdict {
  id: string
  listed: boolean
  opens: boolean
  resumes?: boolean
  continues?: boolean
  /** How many old prompts the host ran again on the way. */
  replayed?: number
  error?: string
}

export interface Judgement {
  root: { list: boolean; sessions?: number; error?: string }
  sessions: Verdict[]
  /** What the model was sent. */
  requests: any[]
}

export interface JudgeOptions {
  ids?: string[]
  upTo?: 'opens' | 'resumes' | 'continues'
  /** As the web app: with the stores, and with each session's own model and agent preset. It refuses children. */
  web?: boolean
  plain?: boolean
  /** The folder in which the host's copy of the home stays. */
  keep?: string
}

export const judgeHome: (home: string, options?: JudgeOptions) => Promise<Judgement> = (await hostTool('judge'))
  .judgeHome
