type Preset = typeof import('@secretlint/secretlint-rule-preset-recommend')

/** Loaded on first use, so that other commands start no slower. `scripts/build.mjs` knows this file by its name. */
export function loadPreset(): Promise<Preset> {
  return import('@secretlint/secretlint-rule-preset-recommend')
}
