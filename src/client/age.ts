import { type Lang, WORDS } from './words.ts'

const UNITS: [Intl.RelativeTimeFormatUnit, number][] = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
]

/** Such as "3 hours ago". A time that cannot be read is shown as it is. */
export function ageOf(time: string, lang: Lang): string {
  const age = Date.now() - Date.parse(time)
  if (Number.isNaN(age)) return time
  const format = new Intl.RelativeTimeFormat(lang, { numeric: 'auto' })
  const unit = UNITS.find(([, length]) => age >= length)
  return unit ? format.format(-Math.floor(age / unit[1]), unit[0]) : WORDS[lang].justNow
}
