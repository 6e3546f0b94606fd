// The tools run on Node 24, and the project has the types of Node 20. These are the newer functions that they call.
declare module 'zlib' {
  namespace constants {
    const ZSTD_c_checksumFlag: number
  }
  function zstdCompressSync(bytes: Buffer, options: { params: Record<number, number> }): Buffer
  function zstdDecompressSync(
    bytes: Buffer,
    options: { info: true },
  ): { buffer: Buffer; engine: { bytesWritten: number } }
}

declare module 'module' {
  interface ResolveContext {
    parentURL?: string
  }
  interface Resolution {
    url: string
    shortCircuit?: boolean
  }
  function registerHooks(hooks: {
    resolve(
      specifier: string,
      context: ResolveContext,
      next: (specifier: string, context: ResolveContext) => Resolution,
    ): Resolution
  }): void
}
