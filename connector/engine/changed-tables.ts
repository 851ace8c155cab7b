// Lays the changes that a request brings over its tables. Any role can write a request, so they serve that request alone.
import { z } from "zod";
import { boundsHolding, elementsOf, holds, readValues, typeHolding } from "../../rewrite/cold/changed-values.ts";
import { filesTouched, type Identities, NO_CHANGES } from "../../rewrite/cold/changes.ts";
import { typeNameOf } from "../../rewrite/postgres/casts.ts";
import { required } from "../../rewrite/postgres/syntax.ts";
import type { Dialect } from "../../rewrite/print/dialect.ts";
import { displayTable } from "../../rewrite/quote.ts";
import type { Column } from "../../rewrite/types.ts";
import { textsOf } from "../../rewrite/value-list.ts";
import { applied, type Verdict } from "../../rewrite/verdict.ts";
import { identityOf } from "../catalog/identity.ts";
import { failRequest } from "../errors.ts";
import type { ColdTable } from "./cold-tables.ts";

const ARRAY = z.string().startsWith("{").endsWith("}");

const SENT_CHANGES = z.strictObject({
  /** An array for each column of the identity, in JSON's array or PostgreSQL's. Null if none is marked; empty if the whole table is. */
  identities: z.union([z.array(ARRAY), ARRAY.transform(elementsOf).pipe(z.array(ARRAY)), z.null()]),
  /** Absent where PostgreSQL reads the changed rows itself. */
  changed: z.strictObject({ rows: z.int().min(0), columns: z.record(z.string(), ARRAY.nullable()) }).optional(),
});

type SentChanges = z.infer<typeof SENT_CHANGES>;

const malformed = (): never => failRequest("the request's changes are malformed");

/** An identity that the files' types cannot hold is in no file, and is left out. */
function readIdentities(table: ColdTable, arrays: readonly string[], dialect: Dialect): Identities {
  if (arrays.length === 0) return [];
  const identity = identityOf(table.manifest) ?? [];
  if (identity.length !== arrays.length) malformed();
  const read = identity.map(({ field, type }, index) => ({
    field,
    type,
    ...readValues(type, required(arrays[index])),
  }));
  if (new Set(read.map(({ values }) => values.length)).size > 1) malformed();
  if (read.every(({ type, samples }) => samples.every((text) => holds(type, text, dialect))))
    return read.map(({ samples: _, ...column }) => column);
  const listed = read.map(({ field, type, values }) => ({ field, type, values: textsOf(values) }));
  const mayBeStored = (_: unknown, row: number) =>
    listed.every(({ type, values }) => values[row] === null || holds(type, required(values[row]), dialect));
  return listed.map((column) => ({ ...column, values: column.values.filter(mayBeStored) }));
}

/** A fallback takes the text of a user's type for no more than text, so a domain is declared as the type beneath it. */
const inType = (column: Column, type: Column["type"]): Column => ({
  ...column,
  type,
  ...(type.kind !== column.type.kind && column.declared.includes(".") && { declared: typeNameOf(column.type) }),
});

/** The table as the caller sees it. Where changed rows were sent, it has just the columns that they have. */
function withChanges(table: ColdTable, { identities, changed }: SentChanges, dialect: Dialect): ColdTable {
  const outdated = identities ? [readIdentities(table, identities, dialect)] : [];
  const files = table.sets.flatMap((set) => set.files);
  const touched = new Set(outdated.flatMap((list) => filesTouched(files, list)));
  const removals = { outdated: touched.size > 0 ? outdated : [], touched };
  if (!changed?.rows) return { ...table, changes: { ...NO_CHANGES, ...removals } };

  const sent = table.columns.flatMap((stored) => {
    if (!Object.hasOwn(changed.columns, stored.field)) return [];
    const given = readValues(stored.type, changed.columns[stored.field] ?? malformed());
    if (given.values.length !== changed.rows) malformed();
    return [{ stored, given, field: stored.field, type: typeHolding(stored.type, given, dialect) }];
  });
  return {
    ...table,
    columns: sent.map(({ stored, type }) => inType(stored, type)),
    rows: table.rows + changed.rows,
    bounds: Object.fromEntries(
      sent.map(({ field, type, given }) => [field, boundsHolding(type, table.bounds[field], given)]),
    ),
    changes: {
      ...removals,
      rows: changed.rows,
      columns: sent.map(({ field, type, given }) => ({ field, type, values: given.values })),
      hasWiderTypes: sent.some(({ stored, type }) => type !== stored.type),
    },
  };
}

/** By version. `changes` holds the JSON that was sent for each table that has any. */
export function tablesWithChanges(
  tables: readonly ColdTable[],
  changes: ReadonlyMap<string, string> | undefined,
  dialect: Dialect,
): Map<string, ColdTable> {
  return new Map(
    tables.map((table) => {
      const json = changes?.get(table.version);
      const sent = json === undefined ? undefined : (SENT_CHANGES.safeParse(JSON.parse(json)).data ?? malformed());
      return [table.version, sent ? withChanges(table, sent, dialect) : table];
    }),
  );
}

/** Tells a request's report what its tables' changes have cost. */
export const changeVerdicts = (tables: ReadonlyMap<string, ColdTable>): Verdict[] =>
  [...tables.values()].flatMap(({ manifest, changes, keptMarks }) => {
    if (!changes) return [];
    const figures = `rows sent along: ${changes.rows}, files with rows to leave out: ${changes.touched.size}`;
    const kept = keptMarks ? `kept by the connector: ${keptMarks}, ` : "";
    return applied(`pending changes of ${displayTable(manifest.table)} (${kept}${figures})`);
  });
