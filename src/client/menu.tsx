import {
  IconDownloadOutlineRegular,
  IconShieldOutlineRegular,
  IconTrashOutlineRegular,
  MenuItemButton,
} from '@deepseek-ai/dsh-client-ui-primitives'
import type { ReactNode } from 'react'
import { useDesk } from './desk.ts'

interface MenuProps {
  sessionId: string
  displayTitle?: string
  useMenuOpenState(): [boolean, (isOpen: boolean) => void]
}

export function SessionMenu({ sessionId, displayTitle, useMenuOpenState }: MenuProps): ReactNode {
  const desk = useDesk()
  const [, setOpen] = useMenuOpenState()
  const opening = (kind: 'repair' | 'export' | 'delete') => (): void => {
    setOpen(false)
    desk.show({ kind, session: sessionId, title: displayTitle || desk.words.untitled })
  }
  return (
    <>
      <MenuItemButton separatorBefore icon={<IconShieldOutlineRegular />} onSelect={opening('repair')}>
        {desk.words.menuRepair}
      </MenuItemButton>
      <MenuItemButton icon={<IconDownloadOutlineRegular />} onSelect={opening('export')}>
        {desk.words.menuExport}
      </MenuItemButton>
      <MenuItemButton danger icon={<IconTrashOutlineRegular />} onSelect={opening('delete')}>
        {desk.words.menuDelete}
      </MenuItemButton>
    </>
  )
}
