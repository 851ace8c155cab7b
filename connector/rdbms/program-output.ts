// A command's output and exit status travel as hex, which any loader takes as it is, whatever the command prints.
export interface ProgramOutput {
  readonly ok: boolean;
  /** Standard output and standard error together. */
  readonly output: string;
}

/** Wraps a shell command so that it prints its output and exit status as lines of hex. */
export const printedAsHex = (command: string): string =>
  `{ (${command}) 2>&1; printf ' %d' $?; } | od -An -v -tx1 | tr -d ' '`;

export function readProgramOutput(hexLines: readonly string[]): ProgramOutput {
  const text = Buffer.from(hexLines.join(""), "hex").toString();
  return { ok: text.endsWith(" 0"), output: text.replace(/ \d+$/, "").trim() };
}
