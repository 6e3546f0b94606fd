// The host serves a package's client part only for a row that is named by a path or by the bare package, and
// `dsh-surgeon/plugin` is neither. This file is such a row. It has nothing to do in the host itself.

export const name = 'dsh-surgeon-page'

export function apply(): void {}
