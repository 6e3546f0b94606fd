// The makers' own build of the v4 host as the judge. It runs on copies of scratch homes, against a scripted model.
export { type Judgement, type JudgeOptions, judgeHome, type Verdict } from './tools/judge.ts'

/** One of the modules in `tools/`, which install, start and drive the host. */
export const hostTool = (name: string): Promise<any> => import(`./tools/${name}.ts`)
