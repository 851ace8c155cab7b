// The rules for names that the hosts share. Hosts differ only in how they fold case and in the longest name.
import type { SqlType, TableName } from "../../rewrite/types.ts";
import { UserError } from "../errors.ts";

export function cutName(name: string, bytes: number): string {
  return name.slice(0, new TextEncoder().encodeInto(name, new Uint8Array(bytes)).read);
}

const NAME = String.raw`\s*("(?:[^"]|"")+"|[^\s".,]+)\s*`;

/** Parsers of names as a user writes them. `fold` gives the case of a name that has no quotes. */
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

/** Changes the wanted names just enough that none is empty, too long, repeated or reserved. */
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
  /** The host's type for a presented column. `json` says that the column's verbatim text is a JSON document. */
  declare(type: SqlType, json?: boolean): string;
  /** Valid, distinct names for presented columns, close to the wanted ones. `foreign` ones come from a file. */
  columnNames(wanted: readonly string[], foreign?: boolean): string[];
}
