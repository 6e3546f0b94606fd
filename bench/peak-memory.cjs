// Preloaded into a measured process: reports its peak resident size, in kB, on descriptor 3.
// Workers preload it too, and the size that the main thread reads covers them.
if (require('node:worker_threads').isMainThread)
  process.on('exit', () => require('node:fs').writeSync(3, String(process.resourceUsage().maxRSS)))
