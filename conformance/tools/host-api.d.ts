// What our plugins import inside the host. These packages exist only there, so the type checker is told their shape here.
declare module '@deepseek-ai/dsh-llm' {
  export function createUserMessage(message: { content: object[]; source: { kind: string } }): object
}

declare module '@deepseek-ai/dsh-session-format-catalog' {
  export const sessionFormatCatalog: {
    encodeCurrentHeader(header: object, inheritedEventCount: number): object
    encodeCurrentEvent(event: object): object
  }
}

/** The host hands this to a plugin. Its services differ between releases, and the host publishes no types for them. */
type HostContext = any
