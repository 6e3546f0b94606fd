import { problem } from '../problem.ts'

export const unreadableFile = problem({
  code: 'unreadable-file',
  title: 'A file or folder could not be examined',
  cause: 'Its permissions forbid reading it, it is not UTF-8, or it is past one of our limits on size and nesting.',
  cost: 'There is no verdict for it. A folder that the host cannot read fails its whole list.',
  remedy: 'Remove the cause that the message names. `quarantine` sets a session aside.',
  hostErrors: [/\bEACCES\b|\bEPERM\b/],
  inspectHome({ unlistable }, _host, report) {
    for (const { path, code } of unlistable)
      report({ rule: path, message: `${path} cannot be listed (${code})`, takesDown: 'list' })
  },
})
