import type { FileKind } from '../../index.ts'
import type { Text } from '../../text/text.ts'

export const FILE_KINDS: Record<FileKind, Text> = {
  logs: { en: 'session logs', zh: '会话日志' },
  'older-generations': { en: 'older generations of logs', zh: '较旧的日志版本' },
  leftovers: { en: "the host's leftover temporary files", zh: '宿主遗留的临时文件' },
  copies: { en: 'other files beside logs', zh: '日志旁的其他文件' },
  attachments: { en: 'attachments', zh: '附件' },
  caches: { en: 'caches', zh: '缓存' },
  stores: { en: 'workspaces and other stores', zh: '工作区等存储文件' },
  backups: { en: 'backups of this tool', zh: '本工具的备份' },
  quarantine: { en: 'quarantined sessions', zh: '被隔离的会话' },
  spills: { en: 'saved tool output', zh: '转存的工具输出' },
  profiles: { en: 'profiles and plugins', zh: 'profile 和插件' },
  other: { en: 'other files', zh: '其他文件' },
}
