import { failure } from '../../errors.ts'
import { type CommandSpec, command } from '../command.ts'

/** A shell would read `$` and spaces in the path of the executable. Each has its own way to quote. */
function quoted(word: string, special: RegExp, replacement: string): string {
  return /^[\w/.-]+$/.test(word) ? word : `'${word.replace(special, replacement)}'`
}

/** Each script sends our commands to `ours`, which then calls itself `dsh`, and all else to the host. */
const SCRIPTS: Record<string, (names: string[], ours: string) => string> = {
  bash: posix,
  zsh: posix,
  fish: (names, ours) => `function dsh
    if contains -- "$argv[1]" ${names.join(' ')}
        env DSH_SURGEON_NAME=dsh ${quoted(ours, /['\\]/g, '\\$&')} $argv
    else
        command dsh $argv
    end
end`,
  pwsh: (names, ours) => `function dsh {
    $ours = $args.Count -gt 0 -and @(${names.map((name) => `'${name}'`).join(', ')}) -ccontains $args[0]
    $name = if ($ours) { '${ours.replace(/['‘’‚‛]/g, '$&$&')}' } else { 'dsh' }
    $program = Get-Command $name -CommandType Application, ExternalScript -ErrorAction Stop | Select-Object -First 1
    # PowerShell reads a,b as a list.
    $words = @($args | ForEach-Object { $_ -join ',' })
    try {
        if ($ours) { $env:DSH_SURGEON_NAME = 'dsh' }
        if ($MyInvocation.ExpectingInput) { $input | & $program @words } else { & $program @words }
    } finally { $env:DSH_SURGEON_NAME = $null }
}`,
}

const START_UP_LINES = [
  '  bash, zsh:  eval "$(dsh-surgeon shell-init bash)"',
  '  fish:       dsh-surgeon shell-init fish | source',
  '  pwsh:       dsh-surgeon shell-init pwsh | Out-String | Invoke-Expression',
].join('\n')

function posix(names: string[], ours: string): string {
  return `function dsh {
  case "\${1-}" in
    ${names.join('|')}) DSH_SURGEON_NAME=dsh command ${quoted(ours, /'/g, "'\\''")} "$@" ;;
    *) command dsh "$@" ;;
  esac
}`
}

export function shellInit(others: readonly CommandSpec[]): CommandSpec {
  const names = [...others.map(({ usage }) => usage.split(' ')[0] as string), 'shell-init']
  return command({
    usage: 'shell-init <shell>',
    summary: {
      en: 'Print a shell function that sends `dsh doctor` to this tool and `dsh web` to the host',
      zh: '输出一个 shell 函数：`dsh doctor` 交给本工具，`dsh web` 仍交给宿主',
    },
    details: {
      en: `The shell is bash, zsh, fish or pwsh. Add one line to its start-up file:\n${START_UP_LINES}`,
      zh: `shell 可以是 bash、zsh、fish 或 pwsh。在它的启动文件中加入一行：\n${START_UP_LINES}`,
    },
    examples: ['shell-init bash'],
    async run(call) {
      const shell = call.args[0] as string
      // The executable may have any name, and need not be on the PATH.
      const ours = call.terminal.io.executable ?? 'dsh-surgeon'
      const script = Object.hasOwn(SCRIPTS, shell) ? SCRIPTS[shell]?.(names, ours) : undefined
      if (!script)
        throw failure('usage', {
          en: `"${shell}" is not one of ${Object.keys(SCRIPTS).join(', ')}.`,
          zh: `“${shell}”无效，应为 ${Object.keys(SCRIPTS).join('、')} 之一。`,
        })
      const { flags, terminal } = call
      await (flags.json ? terminal.json({ schemaVersion: 1, shell, script }) : terminal.data([script]))
      return 0
    },
  })
}
