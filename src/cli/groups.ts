import type { Text } from '../text/text.ts'

/** The commands by job, in the order of `--help`. */
export const GROUPS: readonly { heading: Text; names: readonly string[] }[] = [
  { heading: { en: 'Most used:', zh: '最常用：' }, names: ['doctor', 'repair', 'undo', 'explain', 'list'] },
  {
    heading: { en: 'Get a stuck session going:', zh: '让卡住的会话继续：' },
    names: ['rewind', 'trim', 'compact', 'set-model', 'set-preset', 'quarantine'],
  },
  { heading: { en: 'Read and search:', zh: '阅读与搜索：' }, names: ['search', 'export', 'recall', 'show'] },
  {
    heading: { en: 'Back up and move:', zh: '备份与迁移：' },
    names: ['backup', 'import', 'relocate', 'history', 'dismiss'],
  },
  {
    heading: { en: 'Free space and remove secrets:', zh: '释放空间与删除密钥：' },
    names: ['usage', 'clean', 'delete', 'scrub'],
  },
  {
    heading: { en: 'Teams and subagents:', zh: '团队与子智能体：' },
    names: ['members', 'add-member', 'rename-member', 'routes'],
  },
  { heading: { en: 'Set up:', zh: '安装与设置：' }, names: ['install', 'uninstall', 'shell-init'] },
  { heading: { en: 'Test and get help:', zh: '测试与求助：' }, names: ['check', 'redact', 'help'] },
]

export const COMMAND_NAMES: readonly string[] = GROUPS.flatMap(({ names }) => names)
