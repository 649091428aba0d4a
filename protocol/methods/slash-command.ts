export interface SlashCommand {
  /** The name is in lower case, without its slash. */
  readonly name: string;
  readonly argument: string;
}

/** Reads the command that a prompt starts with: a first word of `/` and letters only. So `/etc/hosts` is none. */
export function slashCommandIn(text: string): SlashCommand | undefined {
  const [whole, name] = /^\s*\/([a-z]+)(?=\s|$)/i.exec(text) ?? [];
  return whole && name ? { name: name.toLowerCase(), argument: text.slice(whole.length).trim() } : undefined;
}
