import { problem } from '../problem.ts'
import { watchSlips } from '../support/slips.ts'

export const turnStructure = problem({
  code: 'turn-structure',
  title: 'Turns and steps do not open and close in order',
  cause: 'A `turn/end` is missing or came early, or a plugin or an importer numbered turns or steps its own way.',
  cost: 'Older hosts do not check this. A host that migrates the log, and every v4 host, refuses it.',
  remedy: '`repair` inserts or drops the boundary, and numbers turns and steps again.',
  hostErrors: [
    /turn\/start (\S+ )?does not (open|close)|turn\/end (\S+ )?(has no matching|does not match|crosses an open step)/,
    /step\/start does not match|(turn|step) must be (positive|a non-negative)|(step\/end|assistant\/\w+|tool\/(call|result)) does not match an open turn and step/,
    /llm\/retry does not match the current turn/,
  ],
  watch: (check, report) => watchSlips('turn-structure', check, report),
})
