// What a person is told of a plugin at fault, and what its author is told.

import type { Switch } from '../home/loaded-plugins.ts'
import { phrase } from '../text/phrase.ts'
import type { Text } from '../text/text.ts'

/** A plugin that caused a finding. */
export interface Culprit {
  /** Its package, or its file if it has no package. */
  name: string
  /** What it did, whether it will do so again, and how to turn it off. */
  message: string
  /** `witness`: it was seen writing the event. `code`: its code writes such events. `mention`: its code may. */
  evidence: 'witness' | 'code' | 'mention'
  /** The file that holds that code. */
  file: string
  /** Other plugins match as well, so this one may be innocent. */
  isOneOfSeveral?: true
}

/** Each plugin that these findings name, once, with the best evidence against it. */
export function distinctCulprits(findings: readonly { culprits?: Culprit[] }[]): Culprit[] {
  const doubt = ({ evidence, isOneOfSeveral }: Culprit): number =>
    isOneOfSeveral ? 3 : ['witness', 'code', 'mention'].indexOf(evidence)
  const best = new Map<string, Culprit>()
  for (const culprit of findings.flatMap(({ culprits = [] }) => culprits).sort((a, b) => doubt(a) - doubt(b)))
    if (!best.has(culprit.name)) best.set(culprit.name, culprit)
  return [...best.values()]
}

/** A culprit before it is put into words. */
export interface Blame extends Pick<Culprit, 'name' | 'evidence' | 'file'> {
  /** The event type, or the name in the message's source, that led to it. */
  subject: string
  isSource?: boolean
  /** How many other plugins match as well. */
  others?: number
  /** The witness stopped the event. */
  wasRefused?: boolean
  /** Empty if no profile is seen to load it. `undefined` if it is running, and we do not know from which row. */
  switches: Switch[] | undefined
}

function written({ subject, isSource }: Blame): Text {
  if (subject === 'agent/inbox/spliced' || subject === 'user/message') return { en: 'messages', zh: '消息' }
  return isSource
    ? { en: `messages with the source "${subject}"`, zh: `来源为“${subject}”的消息` }
    : { en: `${subject} events`, zh: `类型为 ${subject} 的事件` }
}

function deed(blame: Blame): Text {
  const { name, evidence, others, wasRefused } = blame
  const what = written(blame)
  if (wasRefused)
    return {
      en: `The plugin ${name} tried to write ${what.en} that would break the session, and was stopped.`,
      zh: `插件 ${name} 试图写入会损坏会话的内容（${what.zh}），已被阻止。`,
    }
  if (evidence === 'witness')
    return {
      en: `The plugin ${name} was seen writing ${what.en} that break the session.`,
      zh: `已观察到插件 ${name} 写入了会损坏会话的内容（${what.zh}）。`,
    }
  const doubt = others
    ? { en: ` It is one of ${others + 1} plugins that match.`, zh: `共有 ${others + 1} 个插件符合，它是其中之一。` }
    : { en: '', zh: '' }
  const verb = evidence === 'code' ? { en: 'writes', zh: '会写入' } : { en: 'may write', zh: '可能写入' }
  return {
    en: `The code of the plugin ${name} ${verb.en} ${what.en}.${doubt.en}`,
    zh: `插件 ${name} 的代码${verb.zh}${what.zh}。${doubt.zh}`,
  }
}

function turningOff({ file, bundle, row }: Switch): Text {
  return bundle === undefined
    ? {
        en: `add "disabled: true" to the row that loads ${row} in ${file}`,
        zh: `在 ${file} 中给加载 ${row} 的那一项加上“disabled: true”`,
      }
    : {
        en: `take ${bundle} out of dsh.profile.bundles in ${file}`,
        zh: `把 ${bundle} 从 ${file} 的 dsh.profile.bundles 中删去`,
      }
}

function outlook({ switches, evidence, others }: Blame): Text {
  if (switches?.length === 0)
    return {
      en: 'No profile of this home is seen to load it. If a --patch file does, the fault will come again.',
      zh: '没有发现此主目录的任何 profile 加载它。如果它由 --patch 文件加载，问题还会出现。',
    }
  const steps = switches?.map(turningOff) ?? [
    {
      en: 'add "disabled: true" to the row that loads it (`dsh-surgeon doctor` looks for that row)',
      zh: '给加载它的那一项加上“disabled: true”（`dsh-surgeon doctor` 会查找这一项）',
    },
  ]
  const lead = others || evidence === 'mention' ? { en: 'If it is the one, the', zh: '如果确实是它，' } : undefined
  return {
    en: `${lead?.en ?? 'The'} fault will come again until it is updated or turned off. To turn it off, ${steps.map(({ en }) => en).join(', ')}, and restart the host.`,
    zh: `${lead?.zh ?? ''}在更新或停用它之前，问题还会出现。要停用它，请${steps.map(({ zh }) => zh).join('，')}，然后重启宿主。`,
  }
}

export function describeBlame(blame: Blame): Text {
  const [did, will] = [deed(blame), outlook(blame)]
  return { en: `${did.en} ${will.en}`, zh: did.zh + will.zh }
}

export const comesAgain = phrase<Blame>('culprit/comes-again', describeBlame)
