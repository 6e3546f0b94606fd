import type { Finding } from '../../check/collector.ts'
import type { CheckedLog, CheckReport } from '../../operations/check.ts'
import { plural, printable } from '../../text/words.ts'
import type { Terminal } from '../terminal.ts'
import { findingLines, placeOf } from './findings.ts'

/** The findings that nothing announced. */
function surprises({ findings, expected }: CheckedLog): Finding[] {
  return findings.filter(({ code }) => !expected?.includes(code))
}

function sentence(finding: Finding): string {
  const place = placeOf(finding)
  return `${finding.code}: ${finding.message}${place && ` (${place})`}`
}

function absences({ missing }: CheckedLog): string[] {
  return missing.map((code) => `${code} was expected and not found`)
}

function summary({ logs, warnings, failure, updated }: CheckReport): string[] {
  const failed = logs.filter(({ passed }) => !passed).length
  const lines = [...updated.map((file) => `Updated ${file}`), ...(failure ? [failure] : [])]
  return [
    ...lines,
    `${plural(logs.length, 'check')}: ${logs.length - failed} passed, ${failed} failed, ${plural(warnings, 'warning')}.`,
  ].map(printable)
}

function terminal(report: CheckReport, screen: Terminal): string[] {
  const { colour } = screen
  const lines = report.logs.flatMap((log) => {
    const details = [
      ...surprises(log).flatMap((finding) => findingLines(finding, screen, false)),
      ...absences(log).map((text) => `  ${printable(text)}`),
    ]
    return details.length > 0
      ? [
          `${log.passed ? colour.yellow('warn') : colour.red('FAIL')} ${printable(log.path)} (host ${log.host})`,
          ...details,
        ]
      : []
  })
  return [...lines, ...summary(report)]
}

function xml(text: string): string {
  return printable(text).replace(/[<>&"']/g, (character) => `&#${character.charCodeAt(0)};`)
}

function junit({ logs, failure }: CheckReport): string[] {
  const testCase = (group: string, name: string, faults: string[]): string => {
    const body =
      faults.length > 0 ? `<failure message="${xml(faults[0] as string)}">${faults.map(xml).join('\n')}</failure>` : ''
    return `    <testcase classname="${xml(group)}" name="${xml(name)}">${body}</testcase>`
  }
  const cases = logs.map((log) =>
    testCase(`host ${log.host}`, log.path, log.passed ? [] : [...surprises(log).map(sentence), ...absences(log)]),
  )
  if (failure) cases.push(testCase('run', 'check', [failure]))
  const failures = logs.filter(({ passed }) => !passed).length + Number(Boolean(failure))
  const suite = `  <testsuite name="dsh-surgeon check" tests="${cases.length}" failures="${failures}">`
  return ['<?xml version="1.0" encoding="UTF-8"?>', '<testsuites>', suite, ...cases, '  </testsuite>', '</testsuites>']
}

function github(report: CheckReport): string[] {
  const data = (text: string): string => printable(text).replaceAll('%', '%25')
  const property = (text: string): string => data(text).replaceAll(':', '%3A').replaceAll(',', '%2C')
  const annotations = report.logs.flatMap((log) => {
    const annotate = (level: string, text: string): string =>
      `::${level} file=${property(log.path)},title=${property(`host ${log.host}`)}::${data(text)}`
    return [
      ...surprises(log).map((finding) =>
        annotate(log.unexpected.includes(finding.code) ? 'error' : 'warning', sentence(finding)),
      ),
      ...absences(log).map((text) => annotate('error', text)),
    ]
  })
  return [...annotations, ...(report.failure ? [`::error::${data(report.failure)}`] : []), ...summary(report).slice(-1)]
}

export const REPORTERS = { terminal, junit, github }
