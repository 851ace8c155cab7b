import type { AliasedColumn, JoinDefinition, JoinedTable } from "../../connector/catalog/derived.ts";
import type { Manifest } from "../../connector/catalog/manifest.ts";
import { columnOf } from "../../connector/catalog/named-column.ts";
import { UserError } from "../../connector/errors.ts";
import type { Naming } from "../../connector/rdbms/names.ts";
import { displayName } from "../../rewrite/quote.ts";
import type { Job } from "../tiering/job.ts";
import { baseOf, tableNamed } from "./bases.ts";
import { type JoinEntry, parseJoinEntry, splitOutside, unqualified } from "./join-grammar.ts";

interface Named {
  readonly entry: JoinEntry;
  readonly alias: string;
  readonly base: Manifest;
}

function oneName(naming: Naming, text: string): string {
  const [name, another] = naming.parseNames(text);
  if (name && !another) return name;
  throw new UserError(`"${text}" is not one name`, "Give one");
}

function aliased(visible: readonly Named[], alias: string): Named {
  const found = visible.find((table) => table.alias === alias);
  if (found) return found;
  const known = visible.map((table) => displayName(table.alias)).join(", ");
  throw new UserError(`The alias ${displayName(alias)} cannot be used there`, `Use one of: ${known}`);
}

/** Resolves `alias.column`, or a bare `column`, which belongs to the table `own`. */
function reference(naming: Naming, text: string, own: Named, visible: readonly Named[]): AliasedColumn {
  const [column = "", qualifier, more] = splitOutside(text, String.raw`\.`).toReversed();
  if (more !== undefined) throw new UserError(`"${text}" is not a column`, "Write it as column or alias.column");
  const { alias, base } = qualifier === undefined ? own : aliased(visible, oneName(naming, qualifier));
  return { alias, column: columnOf(base, oneName(naming, column)).name };
}

function joinOf(naming: Naming, own: Named, earlier: readonly Named[]): Pick<JoinedTable, "join" | "on"> {
  const { join, joinClauses } = own.entry;
  if (Boolean(join) !== earlier.length > 0) {
    throw new UserError(
      `The entry for ${displayName(own.alias)} ${join ? "comes first, and joins nothing" : "has no join"}`,
      "Give each entry but the first a join, such as inner-join(alias) join-clauses(column)",
    );
  }
  if (!join) return { join: "inner", on: [] };
  const other = aliased(earlier, oneName(naming, join.other));
  const on = joinClauses.map(([first = "", second = first]) => {
    const visible = [...earlier, own];
    const pair = [reference(naming, first, other, visible), reference(naming, second, own, visible)] as const;
    if (pair.filter(({ alias }) => alias === own.alias).length === 1) return pair;
    throw new UserError(
      `The join clause on ${first} does not compare ${displayName(own.alias)} with an earlier table`,
      `Write it as a shared column's name, or as ${displayName(other.alias)}.x = ${displayName(own.alias)}.y`,
    );
  });
  return { join: join.kind, on };
}

async function filterOf(
  { names: naming, hybrid }: Job["rdbms"],
  { entry, alias, base }: Named,
): Promise<Pick<JoinedTable, "filter">> {
  if (entry.filterClauses.length === 0) return {};
  const text = entry.filterClauses.map((clause) => `(${clause})`).join(" AND ");
  const bare = unqualified(text, (qualifier) => oneName(naming, qualifier) === alias);
  return { filter: await hybrid.normaliseFilter(base, bare) };
}

/** Lists the join's columns. If an earlier column has the same name, the later gets its table's alias in front. */
function projection(naming: Naming, tables: readonly Named[]): JoinDefinition["columns"] {
  const taken = new Set<string>();
  const columns = tables.flatMap((own) =>
    own.entry.project.flatMap(({ column: text, as }) => {
      const all = text === "*" && as === undefined;
      const chosen = all ? own.base.columns.map(({ name }) => name) : [reference(naming, text, own, [own]).column];
      return chosen.map((column) => {
        const name = as ? oneName(naming, as) : taken.has(column) ? `${own.alias}_${column}` : column;
        taken.add(name);
        return { alias: own.alias, column, name };
      });
    }),
  );
  if (columns.length === 0) throw new UserError("The join has no columns", "Add project(*) or project(columns)");
  const names = naming.columnNames(columns.map(({ name }) => name));
  return columns.map((column, index) => ({ ...column, name: names[index] ?? column.name }));
}

export async function defineJoin(job: Job, texts: readonly string[]): Promise<JoinDefinition> {
  const naming = job.rdbms.names;
  const entries = texts.map(parseJoinEntry);
  if (entries.length < 2) throw new UserError("A join needs two tables or more", "Give the flag once for each");
  const named: Named[] = [];
  const tables: JoinedTable[] = [];
  for (const entry of entries) {
    const table = tableNamed(job, entry.table);
    const alias = entry.alias === undefined ? table.name : oneName(naming, entry.alias);
    if (named.some((other) => other.alias === alias)) {
      throw new UserError(`Two tables have the alias ${displayName(alias)}`, "Give each an alias() of its own");
    }
    const own = { entry, alias, base: await baseOf(job, table) };
    tables.push({ table, alias, ...joinOf(naming, own, named), ...(await filterOf(job.rdbms, own)) });
    named.push(own);
  }
  return { kind: "join", tables, columns: projection(naming, named) };
}
