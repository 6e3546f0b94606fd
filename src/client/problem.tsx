import { Input } from '@deepseek-ai/dsh-client-ui-primitives'
import { type ReactNode, useId, useState } from 'react'
import type { Problem, Way } from '../plugin/page/api.ts'
import { Refusal, useWork, type Work, WorkButton } from './work.tsx'

type Repair = (way: string, choice?: string) => Promise<unknown>

function WayRow({ way, isFirst, work, repair }: { way: Way; isFirst: boolean; work: Work; repair: Repair }): ReactNode {
  const [choice, setChoice] = useState('')
  const costId = useId()
  const isReady = !way.choice || choice.trim() !== ''
  const action = (): Promise<unknown> => repair(way.id, way.choice && choice.trim())
  return (
    <div className="surgeon-way">
      <p id={costId} className="surgeon-quiet">
        {way.cost}
      </p>
      <div className="surgeon-actions">
        {way.choice?.options && (
          <select
            className="surgeon-select"
            aria-label={way.choice.label}
            value={choice}
            onChange={({ target }) => setChoice(target.value)}
          >
            <option value="" disabled>
              {way.choice.label}
            </option>
            {way.choice.options.map(({ value, label }) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </select>
        )}
        {way.choice && !way.choice.options && (
          <Input
            className="surgeon-input"
            aria-label={way.choice.label}
            placeholder={way.choice.label}
            value={choice}
            onChange={({ target }) => setChoice(target.value)}
            onKeyDown={({ key, nativeEvent }) => {
              if (key === 'Enter' && !nativeEvent.isComposing && isReady) work.run(way.id, action)
            }}
          />
        )}
        <WorkButton
          work={work}
          name={way.id}
          action={action}
          variant={isFirst ? 'primary' : 'outline'}
          disabled={!isReady}
          aria-describedby={costId}
        >
          {way.label}
        </WorkButton>
      </div>
    </div>
  )
}

/** Each way forward: what it costs, beside its button. */
export function Ways({ problem, repair }: { problem: Problem; repair: Repair }): ReactNode {
  const work = useWork()
  return (
    <>
      {problem.ways.map((way, index) => (
        <WayRow key={way.id} way={way} isFirst={index === 0} work={work} repair={repair} />
      ))}
      {problem.advice && <p className="surgeon-quiet">{problem.advice}</p>}
      <Refusal error={work.error} />
    </>
  )
}
