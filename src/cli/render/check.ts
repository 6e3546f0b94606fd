import type { CheckedLog, CheckReport, Finding } from '../../index.ts'
import { grouped, plural, printable } from '../../text/words.ts'
import type { Terminal } from '../terminal.ts'
import { authorLine, findingLines, placeOf } from './findings.ts'

/** The findings that the log's expectations file does not list. */
function surprises({ findings, expected }: CheckedLog): Finding[] {
  return findings.filter(({ code }) => !expected?.includes(code))
}

function sentence(finding: Finding, screen: Terminal): string {
  const place = placeOf(finding, screen)
  const advice = authorLine(finding, screen)
  return `${finding.code}: ${finding.message}${place && ` (${place})`}${advice ? `. ${advice}` : ''}`
}

function absences({ missing }: CheckedLog, { say }: Terminal): string[] {
  return missing.map((code) => say({ en: `${code} was expected and not found`, zh: `预期有 ${code}，但未发现` }))
}

function summary({ logs, warnings, failure, updated }: CheckReport, { say }: Terminal, dryRun = false): string[] {
  const failed = logs.filter(({ passed }) => !passed).length
  const lines = [
    ...updated.map((file) =>
      say({ en: `${dryRun ? 'Would update' : 'Updated'} ${file}`, zh: `${dryRun ? '将' : '已'}更新 ${file}` }),
    ),
    ...(failure ? [failure] : []),
  ]
  return [
    ...lines,
    say({
      en: `${plural(logs.length, 'check')}: ${logs.length - failed} passed, ${failed} failed, ${plural(warnings, 'warning')}.`,
      zh: `共 ${grouped(logs.length)} 项检查：${logs.length - failed} 项通过，${failed} 项失败，${grouped(warnings)} 个警告。`,
    }),
  ].map(printable)
}

function terminal(report: CheckReport, screen: Terminal, dryRun = false): string[] {
  const { colour, say } = screen
  const lines = report.logs.flatMap((log) => {
    const details = [
      ...surprises(log).flatMap((finding) => findingLines(finding, screen, false)),
      ...absences(log, screen).map((text) => `  ${printable(text)}`),
    ]
    if (details.length === 0) return []
    const verdict = log.passed
      ? colour.yellow(say({ en: 'warn', zh: '警告' }))
      : colour.red(say({ en: 'FAIL', zh: '失败' }))
    const host = say({ en: ` (host ${log.host})`, zh: `（宿主 ${log.host}）` })
    return [`${verdict} ${printable(log.path)}${host}`, ...details]
  })
  return [...lines, ...summary(report, screen, dryRun)]
}

function xml(text: string): string {
  return printable(text).replace(/[<>&"']/g, (character) => `&#${character.charCodeAt(0)};`)
}

function junit({ logs, failure }: CheckReport, screen: Terminal): string[] {
  const testCase = (group: string, name: string, faults: string[]): string => {
    const body =
      faults.length > 0 ? `<failure message="${xml(faults[0] as string)}">${faults.map(xml).join('\n')}</failure>` : ''
    return `    <testcase classname="${xml(group)}" name="${xml(name)}">${body}</testcase>`
  }
  const cases = logs.map((log) =>
    testCase(
      `host ${log.host}`,
      log.path,
      log.passed ? [] : [...surprises(log).map((finding) => sentence(finding, screen)), ...absences(log, screen)],
    ),
  )
  if (failure) cases.push(testCase('run', 'check', [failure]))
  const failures = logs.filter(({ passed }) => !passed).length + Number(Boolean(failure))
  const suite = `  <testsuite name="dsh-surgeon check" tests="${cases.length}" failures="${failures}">`
  return ['<?xml version="1.0" encoding="UTF-8"?>', '<testsuites>', suite, ...cases, '  </testsuite>', '</testsuites>']
}

function github(report: CheckReport, screen: Terminal): string[] {
  const data = (text: string): string => printable(text).replaceAll('%', '%25')
  const property = (text: string): string => data(text).replaceAll(':', '%3A').replaceAll(',', '%2C')
  const annotations = report.logs.flatMap((log) => {
    const annotate = (level: string, text: string): string =>
      `::${level} file=${property(log.path)},title=${property(`host ${log.host}`)}::${data(text)}`
    return [
      ...surprises(log).map((finding) =>
        annotate(log.unexpected.includes(finding.code) ? 'error' : 'warning', sentence(finding, screen)),
      ),
      ...absences(log, screen).map((text) => annotate('error', text)),
    ]
  })
  return [
    ...annotations,
    ...(report.failure ? [`::error::${data(report.failure)}`] : []),
    ...summary(report, screen).slice(-1),
  ]
}

export const REPORTERS = { terminal, junit, github }
