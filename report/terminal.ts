/** Escapes control characters, which would break the line or steer the terminal. */
export const visible = (text: string | null): string =>
  (text ?? "").replace(/\p{Cc}/gu, (character) =>
    character === "\n" ? "\\n" : `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`,
  );

/** Pads cells into columns. The columns whose indexes are in `right` are aligned right. */
export function columns(rows: readonly (readonly string[])[], right: readonly number[] = []): string[] {
  const cells = rows.map((row) => row.map(visible));
  const widths = cells[0]?.map((_, at) => Math.max(...cells.map((row) => row[at]?.length ?? 0))) ?? [];
  const pad = (cell: string, at: number) => cell[right.includes(at) ? "padStart" : "padEnd"](widths[at] ?? 0);
  return cells.map((row) => row.map(pad).join("  ").trimEnd());
}

export const asText = (lines: readonly string[]): string => lines.map((line) => `${visible(line)}\n`).join("");
