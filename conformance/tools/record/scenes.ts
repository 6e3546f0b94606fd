// What the person and the model say and do in the recorded sessions. It is the same in every recording.
import type { Block, Reply } from '../mock-model.ts'

/** One thing that a person does on the page. recorder-plugin.mjs carries it out. */
export type Step =
  | { say: string; image?: string; midway?: 'cancel' | 'leave running' }
  | { command: string }
  | { model: string }
  | { forkAs: string }
  | { archive: true }

export interface Scene {
  /** The session's id is `session-<name>`. A second scene with the same name resumes it. */
  name: string
  steps: Step[]
}

/** One start of the host. It is killed at the end if a turn was left running. */
export interface Act {
  scenes: Scene[]
  teams?: boolean
}

export interface Play {
  acts: Act[]
  /** For each prompt, the model's replies to the requests that follow it, in order. */
  replies: Map<string, Reply[]>
  /** Prompts to children that work beside their parent. A late answer keeps the events in the same order in every recording. */
  answeredLate: string[]
}

/** A GIF of two by one pixels. */
export const PICTURE = Buffer.from('47494638396102000100800000000000ffffff2c00000000020001000002024c0a003b', 'hex')

const WORDS = 'cart total price invoice refund coupon ledger tax order stock round retry 发票 订单 库存 退款 🙂'.split(
  ' ',
)

/** Varied text that depends only on its arguments. */
function prose(seed: number, length: number): string {
  let state = seed + 1
  return Array.from({ length }, (_, at) => {
    state = (state * 48_271) % 2_147_483_647
    return `${WORDS[state % WORDS.length]}${at % 9 === 8 ? '\n' : ' '}`
  })
    .join('')
    .trim()
}

const text = (words: string): Block[] => [{ text: words }]
const call = (tool: string, input: object): Block => ({ tool, input })
const bash = (command: string, more: object = {}): Block => call('bash', { description: 'Run it', command, ...more })
/** The sandbox of the other presets needs support from the kernel, which not every machine has. */
const ALLOW_COMMANDS: Step = { command: '/permission danger-full-access' }

/** `format` is that of the host. Only the v4 build holds Teams, a model that sees images, and a tool that changes the folder. */
export function playFor(format: number): Play {
  const replies: Play['replies'] = new Map()
  /** Scripts the model's side, and returns the prompt. */
  const answered = (prompt: string, ...inOrder: Reply[]): string => {
    replies.set(prompt, inOrder)
    return prompt
  }
  const answeredLate: string[] = []
  const late = (prompt: string, reply: Reply): string => {
    answeredLate.push(prompt)
    return answered(prompt, reply)
  }
  const turn = (prompt: string, ...inOrder: Reply[]) => ({ say: answered(prompt, ...inOrder) })
  const scene = (name: string, ...steps: Step[]): Scene => ({ name, steps })
  const todos = [
    { content: '写入问候文件 ✍️', status: 'in_progress' },
    { content: 'Count the bytes', status: 'pending' },
  ]

  const everyHost = [
    scene(
      'chat',
      turn('Why is the cart total off by a cent?', [
        { thinking: prose(1, 20) },
        { text: 'It rounds each line, and then the sum.' },
      ]),
      turn('发票上的金额也错了吗？🙂', text('是的，发票用的是同一个函数。')),
      turn('Then round only once.', text(prose(2, 40))),
    ),
    scene(
      'tools',
      ALLOW_COMMANDS,
      turn(
        'Write a greeting and count its bytes.',
        [{ thinking: 'A list comes first.' }, call('todo_write', { todos })],
        [{ text: 'I will write it.' }, call('write', { file_path: '问候.txt', content: '你好，世界！🌏\n' })],
        [bash('wc -c 问候.txt'), call('glob', { pattern: '*.txt' })],
        text('The greeting is written.'),
      ),
      turn(
        'Read a file that is not there.',
        [call('read', { file_path: 'absent.md' })],
        text('There is no such file.'),
      ),
      turn(
        'Greet a friend instead.',
        [call('edit', { file_path: '问候.txt', old_string: '世界', new_string: '朋友' })],
        [call('grep', { pattern: '朋友' })],
        text('It greets a friend now.'),
      ),
      { forkAs: 'fork' },
      turn('In this fork, try another greeting.', text('Good morning, friend.')),
    ),
    scene(
      'children',
      turn(
        'Have a helper check the prices.',
        [
          call('subagent', {
            description: 'Check prices',
            prompt: answered(
              'Check every price in the cart.',
              [call('glob', { pattern: '*.js' })],
              text('Two prices are stale.'),
            ),
            run_in_background: false,
          }),
        ],
        text('The helper found two stale prices.'),
      ),
      turn(
        'Get a second opinion.',
        [
          call('subagent_fork', {
            description: 'Second look',
            prompt: answered('Look at the stale prices again.', text('I agree with the first look.')),
            run_in_background: false,
          }),
        ],
        text('The second look agrees.'),
      ),
      turn(
        'Let a helper watch the stock.',
        [
          call('subagent', {
            description: 'Watch stock',
            prompt: late('Watch the stock and report.', text('The stock is low.')),
            run_in_background: true,
          }),
        ],
        text('A helper is watching it.'),
      ),
      turn('Sum up what the helpers said.', text('Stale prices, and low stock.')),
    ),
    scene(
      'compaction',
      ...[1, 2, 3].map((part) => turn(`Explain part ${part} of the ledger.`, text(prose(10 + part, 300)))),
      { command: '/compact' },
      turn('What is left to do on the ledger?', text('Only the refunds are left.')),
    ),
    scene(
      'retry-cancel',
      turn(
        'Try the busy provider.',
        { status: 503, message: 'Busy.' },
        { status: 503, message: 'Still busy.' },
        text('The third try worked.'),
      ),
      { ...turn('Tell a very long story.', { unfinished: text(prose(20, 30)) }), midway: 'cancel' },
      turn('Ask for something that is refused.', { status: 400, message: 'This request is not valid.' }),
      turn('A short story will do.', text('The cart was paid for.')),
      { archive: true },
    ),
    scene(
      'goal',
      turn(
        'Make the refunds a goal.',
        [call('create_goal', { objective: 'Settle all refunds', max_goal_rounds: 1 })],
        text('The goal is set.'),
      ),
      turn('How far did the goal get?', text('One round is done.')),
    ),
    scene(
      'long-coding',
      ALLOW_COMMANDS,
      ...Array.from({ length: 12 }, (_, n) =>
        turn(
          `Write module ${n} of the shop: ${prose(100 + n, 12)}`,
          [
            { thinking: prose(200 + n, 25) },
            call('write', { file_path: `module-${n}.txt`, content: prose(300 + n, 60 + 40 * (n % 5)) }),
          ],
          [call('read', { file_path: `module-${n}.txt` })],
          text(prose(400 + n, 30)),
        ),
      ),
    ),
  ]
  const switches = scene(
    'switches',
    turn('Look at the shop first.', text('It has a cart and a ledger.')),
    { command: '/permission read-only' },
    turn('Now only read.', text('I will change nothing.')),
    { model: 'deepseek-v4-pro' },
    { command: '/permission workspace-write' },
    turn('Think harder, and write again.', text('I have thought harder.')),
  )
  const jobsImageMove = (): Scene =>
    scene(
      'jobs-image-move',
      ALLOW_COMMANDS,
      turn(
        'Look at the picture in the folder.',
        [call('read_image', { file_path: 'picture.gif' })],
        text('It is two pixels.'),
      ),
      turn(
        'Start a job.',
        [bash('sleep 1; echo done', { run_in_background: true })],
        [bash('sleep 2')],
        text('The job has ended.'),
      ),
      turn('Go into the folder of the shop.', [call('working_directory', { cd: 'shop' })], text('I am in it.')),
    )
  const pasted = (): Scene =>
    scene(
      'pasted-image',
      {
        ...turn('What is in this picture?', text('A black pixel and a white one.')),
        image: PICTURE.toString('base64'),
      },
      turn('Thank you for looking.', text('You are welcome.')),
    )
  const team = (): Scene =>
    scene(
      'team',
      turn('Plan a review of the cart.', text('I will ask a reviewer.')),
      turn(
        'Bring in the reviewer.',
        [
          call('spawn_teammate', {
            name: 'reviewer',
            description: 'Reviews the cart',
            prompt: late('Review the rounding in the cart.', text('It rounds twice.')),
          }),
        ],
        text('The reviewer is at work.'),
      ),
      turn(
        'Give the reviewer a task.',
        [call('team_task_create', { subject: 'Rounding', description: 'Round only once' })],
        [
          call('send_message', {
            target: 'reviewer',
            message: late('Please take the rounding task.', text('I will take it.')),
          }),
        ],
        text('The task is handed out.'),
      ),
      turn('Where does the review stand?', text('It is under way.')),
    )
  const killed = ['killed-in-tool', 'killed-then-resumed'].map((name, n) =>
    scene(name, ALLOW_COMMANDS, turn(`Get ready for slow job ${n}.`, text('I am ready.')), {
      ...turn(`Run slow job ${n}.`, [bash('sleep 20')]),
      midway: 'leave running',
    }),
  )
  const afterRestart = scene(
    'killed-then-resumed',
    turn('The host was killed. Go on.', text('I do not know how the job ended.')),
  )

  const acts: Act[] = [
    // The last model that was picked becomes the default, so that scene comes after those that need the first one.
    { scenes: [...everyHost, ...(format >= 4 ? [jobsImageMove(), pasted()] : []), switches, ...killed] },
    { scenes: [afterRestart, ...(format >= 4 ? [team()] : [])], teams: format >= 4 },
  ]
  return { acts, replies, answeredLate }
}
