// The components that the host's page lends to every client part, as far as we use them. The host publishes no types for them.
declare module '@deepseek-ai/dsh-client-ui-primitives' {
  import type { ButtonHTMLAttributes, FC, InputHTMLAttributes, ReactNode } from 'react'

  export const Button: FC<
    ButtonHTMLAttributes<HTMLButtonElement> & {
      variant?: 'primary' | 'outline' | 'ghost'
      size?: 'sm' | 'md'
      icon?: ReactNode
    }
  >
  export const Input: FC<InputHTMLAttributes<HTMLInputElement>>
  export const MenuItemButton: FC<{
    icon: ReactNode
    danger?: boolean
    separatorBefore?: boolean
    onSelect(): void
    children: ReactNode
  }>
  /** It traps the focus, closes on Escape, and gives the focus back. */
  export const Modal: FC<{
    open: boolean
    title: string
    closeLabel: string
    description?: string
    className?: string
    footer?: ReactNode
    onClose(): void
    children?: ReactNode
  }>
  export const StateDot: FC<{ state: 'ongoing' }>
  export const Tag: FC<{ tone: 'danger' | 'warning' | 'neutral'; children: ReactNode }>

  type Icon = FC<{ size?: number; className?: string }>
  export const IconCheckCircleOutlineRegular: Icon
  export const IconCloseOutlineRegular: Icon
  export const IconCordisPluginOutlineRegular: Icon
  export const IconDownloadOutlineRegular: Icon
  export const IconRefreshOutlineRegular: Icon
  export const IconShieldOutlineRegular: Icon
  export const IconTrashOutlineRegular: Icon
  export const IconWarningOutlineRegular: Icon
}

declare module '*.css' {
  const text: string
  export default text
}
