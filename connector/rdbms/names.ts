// What the RDBMSs' names have in common. They differ in how they fold case, and in length.
import type { SqlType, TableName } from "../../rewrite/types.ts";
import { UserError } from "../errors.ts";

export function cutName(name: string, bytes: number): string {
  return name.slice(0, new TextEncoder().encodeInto(name, new Uint8Array(bytes)).read);
}

const NAME = String.raw`\s*("(?:[^"]|"")+"|[^\s".,]+)\s*`;

/** `fold` is for a name without quotes. */
export function nameReaders(fold: (name: string) => string, mostBytes: number) {
  function split(text: string, separator: string): string[] | undefined {
    if (!new RegExp(`^${NAME}(?:[${separator}]${NAME})*$`).test(text)) return undefined;
    return [...text.matchAll(new RegExp(NAME, "g"))].map(([, name = ""]) =>
      cutName(name.startsWith('"') ? name.slice(1, -1).replaceAll('""', '"') : fold(name), mostBytes),
    );
  }
  return {
    parseTable(text: string): TableName {
      const [schema, name, ...rest] = split(text, ".") ?? [];
      if (schema && name && rest.length === 0) return { schema, name };
      throw new UserError(`"${text}" is not a table's name`, "Write it as schema.table, with double quotes as in SQL");
    },
    parseNames(text: string): string[] {
      const names = split(text, ",");
      if (names) return names;
      throw new UserError(
        `"${text}" is not a list of names`,
        "Separate them with commas, with double quotes as in SQL",
      );
    },
  };
}

/** Names that are not empty, too long, repeated or reserved. */
export function distinctNames(wanted: readonly string[], mostBytes: number, reserved: readonly string[]): string[] {
  const taken = new Set(reserved);
  return wanted.map((given, index) => {
    const stem = given.replace(/\p{Cc}+/gu, " ").trim() || `column${index}`;
    const ending = (suffix: string) => cutName(stem, mostBytes - suffix.length) + suffix;
    let name = ending("");
    for (let number = 1; taken.has(name); number++) name = ending(`_${number}`);
    taken.add(name);
    return name;
  });
}

/** How a host reads and makes names. */
export interface Naming {
  /** Reads `schema.table` as the RDBMS folds and unquotes it. */
  parseTable(text: string): TableName;
  /** Reads a comma-separated list of names likewise. */
  parseNames(text: string): string[];
  hybridName(table: TableName): TableName;
  /** The declared type of a presented column; `json` where its verbatim text is a JSON document. */
  declare(type: SqlType, json?: boolean): string;
  /** Valid and distinct names for presented columns, as near to these as may be; `foreign` ones come from a file. */
  columnNames(wanted: readonly string[], foreign?: boolean): string[];
}
