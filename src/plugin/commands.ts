import { failure, type Language, type MemberReport, type Text, textOfError } from '../index.ts'
import { type CauseSummary, diagnose, MEND_NEEDS, type Mending, mend, mendHome, recallOf } from './care.ts'
import type { Feature } from './feature.ts'
import type { HostContext } from './host.ts'
import { needsToSetModel, setMemberModel } from './member-model.ts'
import { needsToSetPreset, setMemberPreset } from './member-preset.ts'
import type { Overrides } from './overrides.ts'
import { notesOf } from './page/cost.ts'
import { parseRepair, slashFix } from './repair-line.ts'
import { routeName } from './routes.ts'
import { type Caller, FLUSH, type Surgeon } from './surgeon.ts'
import { membershipOf } from './team.ts'

export interface Command extends Feature {
  hint: string
  description: Text
  /** Returns the lines of the reply. */
  run(input: string, caller: Caller): Promise<(string | Text)[]>
}

/** Text from a log stays on its line. */
function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]+/gu, ' ')
}

function usage({ name, hint }: Pick<Command, 'name' | 'hint'>): Error {
  return failure('usage', { en: `Usage: /${name} ${hint}`, zh: `用法：/${name} ${hint}` })
}

function causeLines(cause: CauseSummary): (string | Text)[] {
  const { severity, message, code, count, sessions, culprits = [] } = cause
  const names = sessions.map(({ id, title }) => (title ? `${id} "${title}"` : id))
  const more = count > sessions.length ? ' …' : ''
  const [first] = sessions
  const command = slashFix(cause)
  return [
    { en: `${severity}: ${message} [${code}]`, zh: `${severity === 'error' ? '错误' : '警告'}：${message} [${code}]` },
    ...(first
      ? [
          {
            en: `  sessions (${count}): ${names.join(', ')}${more}`,
            zh: `  ${count} 个会话：${names.join('、')}${more}`,
          },
        ]
      : []),
    ...culprits.map((culprit) => `  ${culprit}`),
    ...(command ? [{ en: `  fix: ${command}`, zh: `  修复：${command}` }] : []),
  ]
}

function mendingLines({ session, status, dryRun, applied, notes, left, operation }: Mending): (string | Text)[] {
  const codes = applied.join(', ')
  const changed = dryRun
    ? {
        en: `${session}: would mend ${codes}. Nothing was written.`,
        zh: `${session}：将修复 ${codes}。未写入任何内容。`,
      }
    : { en: `${session}: mended ${codes}.`, zh: `${session}：已修复 ${codes}。` }
  return [
    status === 'changed' ? changed : { en: `${session}: nothing to mend.`, zh: `${session}：没有可修复的问题。` },
    ...notes,
    ...left.flatMap(causeLines),
    ...undoLines(operation),
  ]
}

function undoLines(operation: string | null): Text[] {
  if (!operation) return []
  return [{ en: `To revert: dsh-surgeon undo ${operation}`, zh: `如需撤销：dsh-surgeon undo ${operation}` }]
}

function homeLines({ report, left }: Awaited<ReturnType<typeof mendHome>>, language: Language): (string | Text)[] {
  const { sessions, dryRun, mended, operation } = report
  const count = sessions.filter(({ status }) => status === 'changed').length
  return [
    dryRun
      ? { en: `Sessions to mend: ${count}. Nothing was written.`, zh: `将修复 ${count} 个会话。未写入任何内容。` }
      : { en: `Sessions mended: ${count}.`, zh: `已修复 ${count} 个会话。` },
    ...mended.map(({ title, code, sessions: ids }) => `  ${title} [${code}]: ${ids.length}`),
    ...notesOf(report, language),
    ...sessions.flatMap(({ id, error }) => (error ? `${id}: ${error.message}` : [])),
    ...left.flatMap(causeLines),
    ...undoLines(operation),
  ]
}

export function sessionCommands(surgeon: Surgeon): Command[] {
  return [
    {
      name: 'doctor',
      needs: () => FLUSH,
      hint: '[session]',
      description: { en: 'Say what is wrong with the stored sessions', zh: '检查已保存的会话有什么问题' },
      async run(input, caller) {
        const { sessions, withErrors, causes, losses } = await diagnose(surgeon, caller, input || undefined)
        const total = {
          en: `Sessions checked: ${sessions}. With errors: ${withErrors}.`,
          zh: `已检查 ${sessions} 个会话，其中 ${withErrors} 个有错误。`,
        }
        return [total, ...causes.flatMap(causeLines), ...losses]
      },
    },
    {
      name: 'repair',
      needs: () => MEND_NEEDS,
      hint: '[session] [--dry-run] [--model <provider/model>] [--agent-preset <name>] [--preset <name>] […]',
      description: { en: 'Repair one session, or all, with a backup', zh: '备份后修复一个或全部会话' },
      async run(input, caller) {
        const { session, dryRun, choices } = parseRepair(input)
        if (session !== '') return mendingLines(await mend(surgeon, caller, { session, dryRun }, choices))
        return homeLines(await mendHome(surgeon, caller, dryRun, choices), surgeon.language)
      },
    },
    {
      name: 'recall',
      needs: () => FLUSH,
      hint: '[session] [--rounds <n>]',
      description: {
        en: 'Show the last rounds of this session, or of another',
        zh: '显示本会话或其他会话最近几轮的对话',
      },
      async run(input, caller) {
        const [option = '', rounds] = /(?:^|\s)--rounds[ =](\d{1,6})(?=\s|$)/.exec(input) ?? []
        const { text } = await recallOf(surgeon, caller, {
          session: input.replace(option, '').trim() || undefined,
          rounds: rounds === undefined ? undefined : Number(rounds),
        })
        return text
          ? text.trimEnd().split('\n')
          : [{ en: 'The session has no message from a person.', zh: '该会话中没有用户发送的消息。' }]
      },
    },
  ]
}

function memberLine({ name, id, override, model, preset, sandbox, cause }: MemberReport): Text {
  const route = override ?? model
  const facts = `${name ?? id}: ${route ? routeName(route) : '-'}`
  const access = preset ?? sandbox ?? '-'
  return {
    en: `${facts}${override ? ' (override)' : ''}, ${access}${cause ? `. It cannot resume: ${cause}` : ''}`,
    zh: `${facts}${override ? '（覆盖）' : ''}，${access}${cause ? `。无法恢复：${cause}` : ''}`,
  }
}

/** `*` stands for all members. */
function memberIn(word: string | undefined): string | undefined {
  return word === '*' ? undefined : word
}

export function teamCommands(surgeon: Surgeon, overrides: Overrides): Command[] {
  return [
    {
      name: 'members',
      needs: () => [...membershipOf(surgeon).needs.read, ...FLUSH],
      hint: '[lead]',
      description: { en: 'List the members, each with its model and preset', zh: '列出团队成员及各自的模型和权限预设' },
      async run(input, { agent, signal }) {
        const everyone = await membershipOf(surgeon).list(agent, signal)
        for (const { id } of everyone) await surgeon.flush(id)
        const { members } = await surgeon.run('members', [input || (everyone[0]?.id ?? agent.id)], signal)
        return members.length > 0 ? members.map(memberLine) : [{ en: 'No members.', zh: '没有成员。' }]
      },
    },
    {
      name: 'member-model',
      needs: () => needsToSetModel(surgeon),
      hint: '[member|*] <provider/model|auto|clear> [effort]',
      description: { en: 'Put one member, or all, on a model for good', zh: '让一个或全部成员此后都使用某个模型' },
      async run(input, caller) {
        const words = input.split(/\s+/)
        const at = words.findLastIndex((word, index) => index < 2 && /^(auto|clear|.+\/.+)$/.test(word))
        const [route = '', effort, extra] = words.slice(at)
        if (at < 0 || extra !== undefined) throw usage(this)
        const [, provider, model] = /^([^/]+)\/(.+)$/.exec(route) ?? []
        const { members } = await setMemberModel(surgeon, overrides, caller, {
          member: memberIn(words[at - 1]),
          provider,
          model,
          effort,
          clear: route === 'clear',
        })
        return members.map(({ name, model: now }) =>
          now
            ? { en: `${name} now uses ${routeName(now)}.`, zh: `${name} 现在使用 ${routeName(now)}。` }
            : { en: `${name} has no override now.`, zh: `${name} 的覆盖设置已清除。` },
        )
      },
    },
    {
      name: 'member-preset',
      needs: () => needsToSetPreset(surgeon),
      hint: '[member|*] <preset>',
      description: { en: 'Set the permission preset of one member, or of all', zh: '设置一个或全部成员的权限预设' },
      async run(input, caller) {
        const [preset, member, extra] = input.split(/\s+/).reverse()
        if (!preset || extra !== undefined) throw usage(this)
        const { members } = await setMemberPreset(surgeon, caller, { member: memberIn(member), preset })
        return members.map(({ name }) => ({
          en: `${name} now has the preset ${preset}.`,
          zh: `${name} 的权限预设现在是 ${preset}。`,
        }))
      },
    },
  ]
}

export function registerCommand(scope: HostContext, surgeon: Surgeon, command: Command): void {
  const { host, names } = surgeon
  const say = (text: Text): string => surgeon.say(names.inText(text))
  const description = say(command.description)
  const register = (name: string): unknown =>
    scope.get('commands')?.register({
      name,
      description,
      input: { hint: command.hint },
      async handler({ agent, rawInput, signal }) {
        try {
          host.require(command.needs())
          const person: Caller = { agent, signal, isPerson: true, approve: () => Promise.resolve() }
          const lines = await command.run(rawInput.trim(), person)
          return {
            kind: 'success',
            text: lines.map((line) => oneLine(typeof line === 'string' ? line : say(line))).join('\n'),
          }
        } catch (error) {
          return { kind: 'error', text: say(textOfError(error)) }
        }
      },
    })
  names.claim(scope, 'commands', command.name, {
    register,
    isHiddenFrom: (agent) =>
      (host.find('commands.find')?.(agent, command.name)?.description ?? description) !== description,
  })
}
