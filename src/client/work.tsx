// Requests as the person sees them: under way, answered or refused.
import { Button, IconWarningOutlineRegular, StateDot } from '@deepseek-ai/dsh-client-ui-primitives'
import { type ComponentProps, type ReactNode, useEffect, useState } from 'react'

const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))

export interface Work {
  /** The name of the action that is under way. */
  busy: string | undefined
  error: string | undefined
  run(name: string, action: () => Promise<unknown>): void
}

/** One action at a time, for a group of buttons. */
export function useWork(): Work {
  const [{ busy, error }, setState] = useState<{ busy?: string; error?: string }>({})
  function run(name: string, action: () => Promise<unknown>): void {
    if (busy !== undefined) return
    setState({ busy: name })
    action().then(
      () => setState({}),
      (refusal) => setState({ error: messageOf(refusal) }),
    )
  }
  return { busy, error, run }
}

export interface Loaded<Value> {
  value?: Value
  error?: string
  isLoading?: boolean
}

/** Asks once, and again whenever `key` changes. The last answer stays on screen meanwhile. */
export function useAnswer<Value>(ask: () => Promise<Value>, key = ''): Loaded<Value> {
  const [loaded, setLoaded] = useState<Loaded<Value>>({ isLoading: true })
  useEffect(() => {
    let isCurrent = true
    setLoaded(({ value }) => ({ value, isLoading: true }))
    ask().then(
      (value) => isCurrent && setLoaded({ value }),
      (refusal) => isCurrent && setLoaded({ error: messageOf(refusal) }),
    )
    return () => {
      isCurrent = false
    }
  }, [key])
  return loaded
}

type WorkButtonProps = ComponentProps<typeof Button> & { work: Work; name: string; action(): Promise<unknown> }

/** While it works it is only marked as disabled, since a button that is disabled loses the keyboard's focus. */
export function WorkButton({ work, name, action, ...button }: WorkButtonProps): ReactNode {
  const isBusy = work.busy === name
  return (
    <Button
      size="sm"
      variant="outline"
      icon={isBusy ? <StateDot state="ongoing" /> : undefined}
      aria-busy={isBusy}
      aria-disabled={work.busy !== undefined || button.disabled}
      onClick={() => work.run(name, action)}
      {...button}
    />
  )
}

export function Refusal({ error }: { error: string | undefined }): ReactNode {
  if (error === undefined) return null
  return (
    <p className="surgeon-line surgeon-error" role="alert">
      <IconWarningOutlineRegular size={16} />
      <span>{error}</span>
    </p>
  )
}

export function Waiting({ children }: { children: string }): ReactNode {
  return (
    <p className="surgeon-line surgeon-quiet" role="status">
      <StateDot state="ongoing" />
      <span>{children}</span>
    </p>
  )
}
