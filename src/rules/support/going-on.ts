// Shared by the problems that only a choice of the user's can mend, such as a model that is gone.

import type { Doubt } from '../../home/offer.ts'
import type { Replay } from '../../log/replay/index.ts'
import type { Text, Wording } from '../../text/text.ts'
import { plainly } from '../rule.ts'

/** Stands for the session's name in the `fix` of a hit. We wrote the other words of such a fix, so they may be flags. */
export const THIS_SESSION = '\0session'

const MAX_CHOICES = 12

/** A one-shot child never takes another prompt, so nothing can stand in the way of one. */
export function takesPrompts({ header, facts }: Replay): boolean {
  return !header.isChild || facts.descriptors[0]?.data.mode === 'continuable'
}

/** As many names as `choicesText` can use, so that the arguments of a rule stay small. */
export function shortlist(names: Iterable<string>): string[] {
  return [...names].slice(0, MAX_CHOICES + 1)
}

export function choicesText(names: Iterable<string>): Text {
  const shown = shortlist(names).map((name, index) => (index < MAX_CHOICES ? name : '…'))
  return { en: shown.join(', ') || 'none', zh: shown.join('、') || '无' }
}

/** Why something that a home lacks may still do no harm. */
export type Reservation = Doubt | 'apps-only'

const RESERVATIONS: Record<Reservation, Text> = {
  unreadable: { en: 'it may be in a settings file that cannot be read', zh: '它可能在某个无法读取的配置文件中' },
  plugin: { en: 'a plugin may supply it', zh: '它可能由某个插件提供' },
  copy: { en: 'this home is a copy, and the original may have it', zh: '这是一份副本，原来的主目录里可能有' },
  'no-web-app': {
    en: 'the client that you use may supply it, since the web app has not been used here',
    zh: '这个主目录看起来没用过 Web 端，你使用的客户端可能自带了它',
  },
  'no-home': {
    en: 'this log is outside a home, so your own settings may have it',
    zh: '这份日志不在任何主目录中，你自己的设置里可能有',
  },
  'old-host': { en: 'your host is older than v4 and may have it built in', zh: '你的宿主早于 v4，可能自带了它' },
  'apps-only': { en: 'only the web and desktop apps need it', zh: '只有 Web 端和桌面端需要它' },
}

/** What the home lacks, the doubt about that, and what it has instead. */
export function lackWording(lack: Text, doubt: Reservation | undefined, instead: Text): Wording {
  const though = doubt && RESERVATIONS[doubt]
  return plainly({
    en: `${lack.en}${though ? `, though ${though.en}` : ''}. ${instead.en}`,
    zh: `${lack.zh}${though ? `，不过${though.zh}` : ''}。${instead.zh}`,
  })
}
