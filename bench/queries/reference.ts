// What the untouched tables allow as a query's answer. Rows that tie under ORDER BY may come in any order, and a LIMIT
// may keep any of them, so an answer that differs from PostgreSQL's is not yet wrong.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import type { Node } from "libpg-query";
import type pg from "pg";
import { parseStatements, printStatement } from "../../rewrite/postgres/parse.ts";
import { bodyOf, integerOf, namesOf, required } from "../../rewrite/postgres/syntax.ts";
import { askPostgres, type Row, type Rows } from "../lab/answers.ts";

type SameRow = (actual: Row, expected: Row) => boolean;

/** The position of the output column that a sort key names or numbers. */
function outputOf(key: Node, names: readonly string[]): number | undefined {
  const ordinal = integerOf(key);
  if (ordinal !== undefined) return ordinal - 1;
  const [name = "", ...rest] = namesOf(bodyOf(key, "ColumnRef")?.fields);
  return rest.length === 0 && names.includes(name) ? names.indexOf(name) : undefined;
}

/** The query without its LIMIT, and with each sort key among its output columns, at the positions in `keys`. */
function withSortKeys(sql: string, names: readonly string[]): { sql: string; keys: number[] } {
  const select = required(bodyOf(parseStatements(sql)[0], "SelectStmt"));
  const added: Node[] = [];
  const keys = (select.sortClause ?? []).map((sort) => {
    const val = required(bodyOf(sort, "SortBy")?.node);
    return outputOf(val, names) ?? names.length + added.push({ ResTarget: { name: "added_sort_key", val } }) - 1;
  });
  delete select.limitCount;
  if (!select.limitOffset) select.limitOption = "LIMIT_OPTION_DEFAULT";
  select.targetList?.push(...added);
  return { sql: printStatement({ SelectStmt: select }), keys };
}

export class Reference {
  private readonly session: pg.Client;
  private readonly sql: string;
  private readonly answer: Rows;
  private readonly ask: (sql: string) => Promise<Rows>;
  private tied: Promise<Row[][]> | undefined;

  /** `answer` is the query's answer in `session`, and `ask` runs other queries on the same tables. */
  constructor(session: pg.Client, sql: string, answer: Rows, ask = askPostgres(session)) {
    [this.session, this.sql, this.answer, this.ask] = [session, sql, answer, ask];
  }

  /** Throws unless each row is one that may stand in its place. */
  async check(actual: Rows, same: SameRow): Promise<void> {
    const { answer } = this;
    if (actual.length !== answer.length) throw new Error(`It gave ${actual.length} rows, and not ${answer.length}`);
    if (actual.every((row, place) => same(row, answer[place] ?? []))) return;
    this.tied ??= this.tiedRows();
    let place = 0;
    for (const group of await this.tied) {
      const left = new Set(group);
      for (const row of actual.slice(place, place + group.length)) {
        const match = firstOf(left, (candidate) => same(row, candidate));
        if (!match) throw new Error(`Row ${place + 1} is (${row}), where PostgreSQL has (${answer[place]})`);
        left.delete(match);
        place++;
      }
    }
  }

  /** The rows before any LIMIT, in order, in groups of those that tie. */
  private async tiedRows(): Promise<Row[][]> {
    const { fields } = await this.session.query(`SELECT * FROM (${this.sql}\n) AS answer LIMIT 0`);
    const { sql, keys } = withSortKeys(
      this.sql,
      fields.map(({ name }) => name),
    );
    const groups = new Map<string, Row[]>();
    for (const row of await this.ask(sql)) {
      const key = JSON.stringify(keys.map((position) => row[position]));
      const group = groups.get(key) ?? [];
      group.push(row.slice(0, fields.length));
      groups.set(key, group);
    }
    return [...groups.values()];
  }
}

function firstOf<Item>(items: Iterable<Item>, test: (item: Item) => boolean): Item | undefined {
  for (const item of items) if (test(item)) return item;
  return undefined;
}

/**
 * The reference for a query that PostgreSQL was stopped on. It runs again with no time limit, and without nested loops,
 * which cause most of the long runs. The generated data never changes, so the answer is kept in .cache for later runs.
 */
export async function slowReference(session: pg.Client, query: string): Promise<Reference> {
  const { rows: columns } = await session.query(`SELECT table_name, column_name, udt_name, numeric_scale
    FROM information_schema.columns WHERE table_schema = current_schema ORDER BY table_name, ordinal_position`);
  async function ask(sql: string): Promise<Rows> {
    const digest = createHash("sha256")
      .update(JSON.stringify([columns, sql]))
      .digest("hex");
    const path = resolve(".cache", "answers", `${digest}.json`);
    if (existsSync(path)) return JSON.parse(await readFile(path, "utf8"));
    await session.query("BEGIN; SET LOCAL statement_timeout = 0; SET LOCAL enable_nestloop = off");
    const rows = await askPostgres(session)(sql).finally(() => session.query("ROLLBACK"));
    await mkdir(dirname(path), { recursive: true });
    await writeFile(`${path}.new`, JSON.stringify(rows));
    await rename(`${path}.new`, path);
    return rows;
  }
  return new Reference(session, query, await ask(query), ask);
}
