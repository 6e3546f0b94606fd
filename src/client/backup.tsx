import { Input, Tag } from '@deepseek-ai/dsh-client-ui-primitives'
import { type ReactNode, useState } from 'react'
import type { HomeState } from '../plugin/page/api.ts'
import { ageOf } from './age.ts'
import { useDesk } from './desk.ts'
import { Notes } from './findings.tsx'
import { Refusal, useWork, WorkButton } from './work.tsx'

export function Backup({ backup }: Pick<HomeState, 'backup'>): ReactNode {
  const desk = useDesk()
  const { words } = desk
  const [typed, setTyped] = useState<string>()
  const [notes, setNotes] = useState<string[]>([])
  const work = useWork()
  const shown = typed ?? backup?.dir ?? ''
  const dir = shown.trim()
  async function backUp(): Promise<void> {
    setNotes([])
    const done = await desk.change([], () => desk.ask('backup', dir === backup?.dir ? {} : { dir }))
    setNotes(done.notes)
  }
  const age = backup?.time ? words.backedUp(ageOf(backup.time, desk.lang)) : words.neverBackedUp
  return (
    <div className="surgeon-card surgeon-stack">
      <p className="surgeon-line">
        <span>{backup ? age : words.noBackup}</span>
        {backup?.isReachable === false && <Tag tone="danger">{words.unreachable}</Tag>}
      </p>
      <div className="surgeon-actions">
        <Input
          className="surgeon-input surgeon-wide"
          aria-label={words.folder}
          placeholder={words.folderHint}
          spellCheck={false}
          value={shown}
          onChange={({ target }) => setTyped(target.value)}
          onKeyDown={({ key, nativeEvent }) => {
            if (key === 'Enter' && !nativeEvent.isComposing && dir !== '') work.run('backup', backUp)
          }}
        />
        <WorkButton work={work} name="backup" action={backUp} disabled={dir === ''}>
          {words.backUp}
        </WorkButton>
      </div>
      <div className="surgeon-stack" role="status">
        <Notes notes={notes} />
      </div>
      <Refusal error={work.error} />
    </div>
  )
}
