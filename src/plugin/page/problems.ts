// From what `doctor` found to the problems of the page, each with the ways that a dry run shows to work.

import { type DoctorReport, textOfError, traitsOf, type WriteReport } from '../../index.ts'
import type { Problem, Way } from './api.ts'
import { offerOf } from './choices.ts'
import { costOf } from './cost.ts'
import { type Asking, type Case, type Remedy, remediesFor } from './remedies.ts'

export function stops({ finding: { severity, code, dropsRest } }: Case): boolean {
  return severity === 'error' || dropsRest === true || traitsOf(code).usuallyStops === true
}

export function casesIn({ findings, sessions }: DoctorReport): Case[] {
  const ofSessions = sessions.flatMap((session) => session.findings.map((finding) => ({ finding, session })))
  // The home's findings repeat those of a session that stops the others.
  const repeated = new Set(ofSessions.filter(({ finding }) => finding.takesDown).map(({ finding }) => finding.code))
  const own = findings.filter(({ code, takesDown }) => !(takesDown && repeated.has(code)))
  return [...own.map((finding) => ({ finding })), ...ofSessions]
}

interface Plan extends Pick<WriteReport, 'sessions' | 'notes'> {
  /** Why it would not go ahead. */
  refusal?: string | undefined
}

/** Each dry run is made once for a request. Those of `repair` are one run for all the sessions of a home. */
class Plans {
  private readonly made = new Map<string, Promise<Plan>>()

  constructor(
    private readonly asking: Asking,
    private readonly examined: string[],
  ) {}

  async of(remedy: Remedy, { session }: Case): Promise<Plan> {
    if (remedy.isRepair) return this.ofRepair({ session })
    if (remedy.choice) return { sessions: [], notes: [] }
    const paths = session ? [session.path] : []
    return this.once(remedy.id, () => remedy.run({ ...this.asking, paths, choice: '', dryRun: true }))
  }

  async ofRepair({ session }: Pick<Case, 'session'>): Promise<Plan> {
    const { surgeon, signal, lang } = this.asking
    const plan = await this.once('', () => surgeon.run('repair', [this.examined], signal, { lang, dryRun: true }))
    const sessions = plan.sessions.filter(({ id }) => id === session?.id)
    return { sessions, notes: [], refusal: plan.sessions.length === 0 ? plan.refusal : sessions[0]?.error?.message }
  }

  private once(key: string, run: () => Promise<WriteReport>): Promise<Plan> {
    const plan =
      this.made.get(key) ??
      run().then(
        (report): Plan => ({ ...report, refusal: refusalIn(report)?.message }),
        (error): Plan => ({ sessions: [], notes: [], refusal: textOfError(error)[this.asking.lang] }),
      )
    this.made.set(key, plan)
    return plan
  }
}

export function refusalIn({ sessions, notWritten }: WriteReport): WriteReport['notWritten'] {
  return notWritten ?? sessions.find(({ error }) => error)?.error
}

interface Weighed extends Case {
  ways: { remedy: Remedy; plan: Plan }[]
  refusal?: string | undefined
}

async function weigh(one: Case, plans: Plans): Promise<Weighed> {
  const weighed: Weighed = { ...one, ways: [] }
  for (const remedy of remediesFor(one)) {
    if (remedy.isLastResort && weighed.ways.some((way) => !way.remedy.isLastResort)) continue
    const plan = await plans.of(remedy, one)
    weighed.refusal ??= plan.refusal
    // A button that would leave the session as it is would be offered again and again.
    const isIdle = remedy.isRepair && !remedy.choice && !plan.sessions.some(({ status }) => status === 'changed')
    if (plan.refusal === undefined && !isIdle) weighed.ways.push({ remedy, plan })
  }
  return weighed
}

function adviceFor({ finding, session, ways, refusal }: Weighed, { lang }: Asking): string | undefined {
  const { pageAdvice, causeMayBeElsewhere } = traitsOf(finding.code)
  if (ways.length > 0) return causeMayBeElsewhere && pageAdvice?.[lang]
  const general = !stops({ finding })
    ? { en: 'This stops no session, so you can leave it.', zh: '这不会妨碍任何会话，可以不作处理。' }
    : session
      ? {
          en: "Export, in the session's menu, saves all that can be read. You can go on from it in a new session.",
          zh: '会话菜单中的“导出”可以保存所有能读取的内容，你可以据此在新会话中继续。',
        }
      : {
          en: 'This cannot be changed while the host runs. Quit it, and run dsh-surgeon doctor in a terminal.',
          zh: '宿主运行时无法更改此项。请退出宿主，然后在终端中运行 dsh-surgeon doctor。',
        }
  return [refusal ?? [], (pageAdvice ?? general)[lang]].flat().join(' ')
}

/** A message that names a command of the CLI is no use in the page, and neither is one of many. */
function causeOf(group: readonly Case[], { causes }: DoctorReport, { lang }: Asking): string {
  const { code, message, hostError } = (group[0] as Case).finding
  const title = causes.find((cause) => cause.code === code)?.title ?? message
  if (group.some(({ finding }) => finding.message !== message)) return title
  if (!/`| --[a-z]/.test(message)) return message
  return hostError ? { en: `${title}: "${hostError}"`, zh: `${title}：“${hostError}”` }[lang] : title
}

async function problemOf(group: readonly Weighed[], report: DoctorReport, asking: Asking): Promise<Problem> {
  const first = group[0] as Weighed
  const ways: Way[] = []
  for (const [index, { remedy, plan }] of first.ways.entries()) {
    const sessions = [...new Set(group.flatMap((one) => one.ways[index]?.plan.sessions ?? []))]
    const choice = remedy.choice && (await offerOf(asking, remedy.choice))
    if (choice?.options?.length === 0) continue
    const cost = costOf(remedy, { sessions, notes: plan.notes }, asking.lang)
    ways.push({ id: remedy.id, label: remedy.label[asking.lang], cost, ...(choice && { choice }) })
  }
  const advice = adviceFor(ways.length > 0 ? first : { ...first, ways: [] }, asking)
  return {
    code: first.finding.code,
    severity: first.finding.severity,
    cause: causeOf(group, report, asking),
    sessions: [...new Set(group.flatMap(({ session }) => session ?? []))].map(({ id, title }) => ({ id, title })),
    ways,
    ...(advice && { advice }),
  }
}

/** `examined` are the logs that `doctor` was given. Sessions share a problem if they share its cause and its ways. */
export async function problemsOf(
  asking: Asking,
  report: DoctorReport,
  cases: readonly Case[],
  examined: string[],
): Promise<Problem[]> {
  const plans = new Plans(asking, examined)
  const groups = new Map<string, Weighed[]>()
  for (const one of cases) {
    const weighed = await weigh(one, plans)
    const key = JSON.stringify([one.finding.code, one.finding.severity, weighed.ways.map(({ remedy }) => remedy.id)])
    groups.get(key)?.push(weighed) ?? groups.set(key, [weighed])
  }
  const problems: Problem[] = []
  for (const group of groups.values()) problems.push(await problemOf(group, report, asking))
  const rank = ({ code, severity }: Problem): number =>
    report.causes.findIndex((cause) => cause.code === code && cause.severity === severity)
  return problems.sort((a, b) => rank(a) - rank(b))
}
