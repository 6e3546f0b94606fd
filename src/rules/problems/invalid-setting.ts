import { SurgeonError } from '../../errors.ts'
import { BadSetting } from '../../home/bad-setting.ts'
import type { Host } from '../../home/host.ts'
import { type RouteSettingFault, readRouteSetting, routeFaultText } from '../../home/route-setting.ts'
import { CONDUCTOR_STORE } from '../../home/stores.ts'
import { type Phrase, phrase, wordingOf } from '../../text/phrase.ts'
import { problem } from '../problem.ts'
import { plainly, rule, WARNING } from '../rule.ts'

const unreadableOverrides = phrase('invalid-setting/overrides', () => ({
  en: `${CONDUCTOR_STORE} is not plain, valid JSON, so the plugin's model overrides cannot be read`,
  zh: `${CONDUCTOR_STORE} 不是有效的纯 JSON，因此无法读取该插件的模型覆盖设置`,
}))

const invalidSelection = phrase<{ file: string; fault: RouteSettingFault }>(
  'invalid-setting/selection',
  ({ file, fault }) => ({
    en: `The subagent model selection in ${file} is invalid: ${routeFaultText(fault).en}`,
    zh: `${file} 中的子智能体模型选择设置无效：${routeFaultText(fault).zh}`,
  }),
)

const invalid = rule<{ cause: Phrase }>({
  id: 'invalid-setting/invalid',
  // Each cause is a finding of its own.
  variant: ({ cause }) => wordingOf(cause).en,
  effect: WARNING,
  message: ({ cause }) => plainly(wordingOf(cause)),
})

async function selectionCauses(home: string, host: Host): Promise<Phrase[]> {
  try {
    const { file, fault } = await readRouteSetting(home, host)
    // The host can evaluate an expression, so it may well be right.
    return fault && fault.kind !== 'expression' ? [invalidSelection({ file: file.path, fault })] : []
  } catch (error) {
    if (!(error instanceof SurgeonError)) throw error
    return error instanceof BadSetting ? [error.words] : []
  }
}

export const invalidSetting = problem({
  code: 'invalid-setting',
  title: { en: 'A settings file of the host is invalid', zh: '宿主的某个设置文件无效' },
  cause: {
    en: 'It is not valid YAML, or the subagent model selection is enabled with no route, or lists a malformed one.',
    zh: '文件不是有效的 YAML，或者子智能体模型选择已启用却没有模型路由，或列出了格式有误的模型路由。',
  },
  cost: {
    en: 'The host rejects the setting, so new sessions start without the routes that you meant to allow.',
    zh: '宿主会拒绝这项设置，新会话因此用不了你想允许的模型路由。',
  },
  remedy: {
    en: 'Correct the file, or write the setting with `routes settings`.',
    zh: '请改正该文件，或用 `routes settings` 写入这项设置。',
  },
  needsDiagnosis: true,
  hostErrors: [/enabled subagent model selection requires/],
  async inspectHome({ dir, config, stores }, host, report) {
    const causes = [
      ...config.errors,
      ...(stores.refusal(CONDUCTOR_STORE)?.holdsNoObject ? [unreadableOverrides()] : []),
      ...(dir === undefined ? [] : await selectionCauses(dir, host)),
    ]
    // Every reader of a broken file reports the same fault.
    const distinct = new Map(causes.map((cause) => [JSON.stringify(cause), cause]))
    for (const cause of distinct.values()) report(invalid, { cause })
  },
})
