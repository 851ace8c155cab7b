// The backend joins cold rows with cold rows. Every other row of the join has a first table whose row is hot, and the
// view has a branch for each such table: cold rows before it, hot rows in it, and all rows after it.
import { tokenize } from "../../../../rewrite/oracle/tokens.ts";
import { displayName, displayTable, quoteTable } from "../../../../rewrite/quote.ts";
import type { Column } from "../../../../rewrite/types.ts";
import type { AliasedColumn, Derived, JoinDefinition } from "../../../catalog/derived.ts";
import { UserError } from "../../../errors.ts";
import { derivedQuery, joinQuery } from "../../derived-query.ts";
import { coldCondition } from "../session/conditions.ts";
import { familyOf } from "../session/literals.ts";
import { hybridName } from "../session/names.ts";
import { isGroupable } from "./aggregate-views.ts";
import { coldList, coldOf, hotRows, readableCheck, unionAll } from "./table-view.ts";
import { type Base, digest, type External, externalName, fromExternal, type Site, type View } from "./view.ts";

/** The operators that a filter may use. With any other, the backend's result might differ from Oracle's. */
const SIMPLE = /^(AND|OR|NOT|IN|IS|NULL|BETWEEN|DATE|TIMESTAMP|[=<>(),]|<>|<=|>=)$/;

function isSimple(columns: readonly Column[], filter: string): boolean {
  const isOrdered = (column: Column) =>
    isGroupable(column) && (column.type.kind !== "text" || (column.type.collation.byteOrder && !column.type.padded));
  return tokenize(filter).every(({ kind, value }) =>
    kind === "name"
      ? columns.some((column) => column.name === value && isOrdered(column))
      : kind === "string" || kind === "number" || SIMPLE.test(value),
  );
}

/** `bases` are the join's tables, in order. */
export function joinView(site: Site, bases: readonly Base[], derived: Derived, definition: JoinDefinition): View {
  const name = hybridName(derived.name);
  const members = definition.tables.map((table, index) => ({ ...table, manifest: (bases[index] as Base).manifest }));
  const columnOf = ({ alias, column }: AliasedColumn): Column => {
    const found = members.find((one) => one.alias === alias)?.manifest.columns.find((one) => one.name === column);
    if (found) return found;
    const shown = displayTable(derived.name);
    throw new UserError(
      `The join ${shown} needs the column ${displayName(column)}`,
      `Drop it with tierline recall -t ${shown}`,
    );
  };
  const columns = definition.columns.map((column) => ({ ...columnOf(column), name: column.name }));
  const plain = derivedQuery(derived, hybridName);
  const marker = digest(derived.id, ...members.map(({ manifest }) => manifest.version));

  // Whether an outer join's row has a match depends on all the other table's rows, so those cannot be divided by tier.
  const divided = members.filter(({ manifest }) => !coldOf(manifest).all);
  const divisible =
    divided.every(({ join }) => join === "inner") &&
    (divided.length === 0 || members.every(({ join }) => join === "inner" || join === "left"));
  // Two CHARs of different lengths compare with padding, so they must be declared alike.
  const comparedAs = (column: Column) => (familyOf(column) === "char" ? column.declared : familyOf(column));
  const alike = (pair: readonly Column[]) => new Set(pair.map(comparedAs)).size === 1;
  const exact = members.every(
    ({ on, filter, manifest }) =>
      on.map((pair) => pair.map(columnOf)).every((pair) => pair.every(isGroupable) && alike(pair)) &&
      (filter === undefined || (isSimple(manifest.columns, filter) && members.every(({ join }) => join === "inner"))),
  );
  if (!divisible || !exact) return { name, marker, query: plain, plain, bases };

  const external: External = {
    name: externalName(name, marker),
    columns,
    rows: Math.max(...bases.map(({ rows }) => rows)),
    degree: (bases[0] as Base).degree,
    buckets: members.some(({ join }) => join === "right" || join === "full") ? 1 : site.buckets,
    runLengths: false,
    request: {
      table: displayTable(derived.name),
      join: {
        tables: members.map(({ table, alias, join, on, filter, manifest: { version } }) => ({
          ...{ table: displayTable(table), version, alias, join, filter },
          on: on.map(([left, right]) => [left, right]),
        })),
        columns: [...definition.columns],
      },
    },
  };
  const checks = new Set(members.map(({ manifest }) => readableCheck(site, manifest)));
  const cold = `SELECT ${coldList(columns)}\nFROM ${fromExternal(external)}\nWHERE ${[...checks].join("\n  AND ")}`;
  const mixed = divided.map((first) =>
    joinQuery(definition, (table, index) => {
      const { manifest } = members[index] as typeof first;
      const whole = quoteTable(hybridName(table));
      if (members[index] === first) return `(SELECT * FROM ${hotRows(site, manifest)})`;
      if (index > members.indexOf(first) || coldOf(manifest).all) return whole;
      return `(SELECT * FROM ${whole} WHERE ${coldCondition(manifest.columns, coldOf(manifest))})`;
    }),
  );
  return { name, marker, query: unionAll([cold, ...mixed]), external, plain, rule: true, bases };
}
