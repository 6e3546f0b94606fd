/**
 * The page's one style sheet. It names only fonts that a system has. Blocks of log text clip what they overflow, so that
 * a stack of combining marks cannot draw over its neighbours.
 */
export const STYLE = `
:root {
  color-scheme: light;
  --page: #fff; --text: #16181d; --quiet: #626873; --line: #e2e4e9; --panel: #f6f7f9; --bubble: #ebf1fe;
  --link: #2b5fd0; --alarm: #b3261e; --alarm-panel: #fdf1f0;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    color-scheme: dark;
    --page: #151517; --text: #e8e9ec; --quiet: #9ca1ab; --line: #34363c; --panel: #1f2024; --bubble: #283247;
    --link: #8fb2ff; --alarm: #ff9d94; --alarm-panel: #2e1c1b;
  }
}
* { box-sizing: border-box; }
body {
  max-width: 48rem; margin: 0 auto; padding: 3rem 1.25rem 5rem; background: var(--page); color: var(--text);
  font: 15px/1.65 system-ui, -apple-system, "Segoe UI", "PingFang SC", "Microsoft YaHei", sans-serif;
  overflow-wrap: anywhere; -webkit-text-size-adjust: 100%;
}
h1, h3, .bubble, .prose, .code, summary, .remark, .attached, header ul { overflow: clip; }
header { margin-bottom: 1.75rem; }
h1 { margin: 0 0 .4rem; font-size: 1.6rem; line-height: 1.3; }
header ul { display: flex; flex-wrap: wrap; gap: 0 1.25rem; margin: 0; padding: 0; list-style: none; color: var(--quiet); font-size: 13px; }
h2 { display: flex; align-items: center; gap: .75rem; margin: 2.25rem 0 1rem; color: var(--quiet); font-size: 12px; font-weight: 500; }
h2::after { content: ""; flex: 1; border-top: 1px solid var(--line); }
h3 { margin: 0 0 .25rem; color: var(--quiet); font-size: 12px; font-weight: 500; }
.unseen { position: absolute; width: 1px; height: 1px; clip-path: inset(50%); white-space: nowrap; }
section { position: relative; margin: .9rem 0; }
.user { display: flex; flex-direction: column; align-items: flex-end; gap: .4rem; margin-left: 12%; }
section.user > * { max-width: 100%; margin: 0; }
.bubble { padding: .55rem 1rem; border-radius: 1.1rem; background: var(--bubble); white-space: pre-wrap; tab-size: 4; }
.agent { padding: .7rem 1rem; border: 1px solid var(--line); border-radius: .75rem; }
.prose > :first-child { margin-top: 0; }
.prose > :last-child { margin-bottom: 0; }
.prose p, .prose ul, .prose ol, .prose blockquote, .table, .code { margin: .7rem 0; }
.prose ul, .prose ol { padding-inline-start: 1.9em; }
.prose li, .prose li > ul, .prose li > ol { margin: .2rem 0; }
h4, h5, h6 { margin: 1.3rem 0 .5rem; font-size: 1em; line-height: 1.35; }
h4 { font-size: 1.25em; }
h5 { font-size: 1.1em; }
a { color: var(--link); }
hr { margin: 1.2rem auto; width: 4rem; border: 0; border-top: 2px solid var(--line); }
blockquote { padding-inline-start: 1rem; border-inline-start: 3px solid var(--line); color: var(--quiet); }
code { padding: .1em .35em; border: 1px solid var(--line); border-radius: .35rem; background: var(--panel); font: .86em var(--mono); }
.code { border-radius: .75rem; background: var(--panel); }
.caption { padding: .55rem 1rem 0; margin-bottom: -.4rem; color: var(--quiet); font-size: 12px; }
pre { margin: 0; padding: .75rem 1rem; font: 12.5px/1.55 var(--mono); white-space: pre-wrap; tab-size: 4; direction: ltr; }
.fold pre { max-height: 30rem; overflow-y: auto; }
.table { overflow-x: auto; }
table { min-width: 100%; border-collapse: collapse; font-size: 14px; overflow-wrap: break-word; }
th, td { padding: .45rem 1rem .45rem 0; border-bottom: 1px solid var(--line); text-align: start; vertical-align: top; }
th:last-child, td:last-child { padding-right: 0; }
.center { text-align: center; }
.right { text-align: right; }
img { display: block; max-width: min(100%, 30rem); height: auto; margin: .5rem 0; border: 1px solid var(--line); border-radius: .6rem; box-sizing: content-box; }
section.user > img { max-width: min(100% - 2px, 24rem); }
summary { display: flex; align-items: baseline; gap: .5rem; padding: .15rem 0; color: var(--quiet); font-size: 13px; cursor: pointer; list-style: none; }
summary::-webkit-details-marker { display: none; }
summary::before { content: ""; flex: none; width: .4rem; height: .4rem; margin: 0 .15rem 0 .1rem; border: solid; border-width: 0 1.5px 1.5px 0; transform: translateY(-1px) rotate(-45deg); }
[open] > summary::before { transform: translateY(-3px) rotate(45deg); }
summary:hover { color: var(--text); }
.label { flex: none; max-width: calc(100% - 1.5rem); }
.tool .label { max-width: 50%; color: var(--text); font-weight: 500; }
.tool .label, .detail { min-width: 0; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.status { flex: none; padding: 0 .45rem; border-radius: .6rem; background: var(--alarm-panel); color: var(--alarm); font-size: 12px; }
.fold { margin: .25rem 0 .7rem .3rem; padding-left: .85rem; border-left: 1px solid var(--line); font-size: 14px; }
.fold > .code { margin: .4rem 0; }
.reasoning .prose { color: var(--quiet); }
.remark { margin: .6rem 0; color: var(--quiet); font-size: 13px; }
.remark strong { font-weight: 500; }
.damage { margin: .9rem 0; padding: .5rem 1rem; border: 1px dashed var(--alarm); border-radius: .6rem; background: var(--alarm-panel); color: var(--alarm); font-size: 14px; }
.attached { width: fit-content; margin: .5rem 0; padding: .3rem .75rem; border: 1px solid var(--line); border-radius: .6rem; color: var(--quiet); font-size: 13px; }
.absent { border-style: dashed; border-color: var(--quiet); }
@media screen and (max-width: 30rem) {
  body { padding: 1.5rem 1rem 3rem; }
  h1 { font-size: 1.3rem; }
  .user { margin-left: 6%; }
}
@page { margin: 18mm; }
@media print {
  body { max-width: none; padding: 0; font-size: 10.5pt; }
  h1, h2, h3, h4, h5, h6, [open] > summary, .caption { break-after: avoid; }
  img, tr, summary, .bubble, .damage { break-inside: avoid; }
  img { max-height: 20cm; object-fit: contain; }
  .bubble, .code { border: 1px solid #c8ccd4; box-decoration-break: clone; }
  .fold pre { max-height: none; overflow: visible; }
  .table { overflow: visible; }
  table { overflow-wrap: anywhere; }
  .detail { white-space: normal; }
  a[title]::after { content: " (" attr(title) ")"; font-size: .85em; }
}
`
