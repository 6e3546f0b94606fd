import { expect, test } from 'vitest'
import { accessEvents, safeAccess, width } from '../src/plan/permissions.ts'

test('permissions are ordered from narrow to wide', () => {
  const widths = [
    { sandbox: 'read-only', approval: 'never' },
    { sandbox: 'read-only', approval: 'ask' },
    { sandbox: 'workspace-write', approval: 'never' },
    { sandbox: 'workspace-write', approval: 'ask' },
    { sandbox: 'danger-full-access', approval: 'ask', preset: 'auto' },
    { sandbox: 'danger-full-access', approval: 'never' },
  ].map(width)
  expect(widths).toEqual([...new Set(widths)].sort())
  expect(width({})).toBe(widths[3])
})

test("the safe preset is the home's own, unless that one gives full access", () => {
  const safe = (own: any, isChild = false) => safeAccess(new Map(own ? [['workspace-write', own]] : []), isChild)
  const base = { preset: 'workspace-write', sandbox: 'workspace-write', approval: 'ask' }
  expect(safe({ sandbox: 'read-only', approval: 'ask' })).toEqual({ ...base, sandbox: 'read-only' })
  expect([safe(undefined), safe({ sandbox: 'danger-full-access', approval: 'never' })]).toEqual([base, base])
  expect(safe(undefined, true)).toEqual({ ...base, approval: 'never' })
})

test('each value that is set has its own event', () => {
  expect(accessEvents({ preset: 'p', sandbox: 's', approval: 'a' }, 7).map(({ event }) => event)).toEqual([
    { type: 'permission/preset', data: { preset: 'p' }, time: 7 },
    { type: 'sandbox/mode', data: { mode: 's' }, time: 7 },
    { type: 'approval/policy', data: { policy: 'a' }, time: 7 },
  ])
  expect(accessEvents({})).toEqual([])
})
