// A NOT VALID constraint spares the rows that were there before it, and recalled rows are among those.

import { FAMILY } from "../session/family.ts";
import type { Table } from "../source/describe.ts";
import { type Attribute, formsOf, readForms } from "../types/forms.ts";
import { PASS_PROTECTION } from "../types/protection.ts";

type Relation = Pick<Table, "db" | "sql">;

/** Of a pg_constraint row: it is the table's own, or that of a domain in $2. */
const OWN = `(conrelid IN ${FAMILY} AND coninhcount = 0 OR contypid = ANY ($2::oid[]))`;
const UNVALIDATED = `NOT convalidated AND ${OWN}`;
const MUTED = /(?<=^CHECK \(\()tierline\.moving\('(?:[^']|'')*'::name\) OR /;

interface Constraint {
  readonly definition: string;
  readonly drop: string;
  /** Lacks the definition. */
  readonly add: string;
  readonly comment: string;
}

const constraintsWhere = ({ db }: Relation, condition: string, values: unknown[]): Promise<Constraint[]> =>
  db.select(
    `SELECT pg_get_constraintdef(oid) AS definition, format('ALTER %s %s DROP CONSTRAINT %I', kind, holder, conname) AS drop,
            format('ALTER %s %s ADD CONSTRAINT %I', kind, holder, conname) AS add,
            format('COMMENT ON CONSTRAINT %I ON %s %s IS %L', conname, nullif(kind, 'TABLE'), holder, obj_description(oid, 'pg_constraint')) AS comment
     FROM pg_constraint, LATERAL (SELECT 'TABLE', conrelid::regclass::text WHERE conrelid <> 0
                                  UNION ALL SELECT 'DOMAIN', contypid::regtype::text WHERE contypid <> 0) holders (kind, holder)
     WHERE ${condition} ORDER BY oid`,
    values,
  );

const domainsOf = (columns: readonly Pick<Attribute, "form">[]): string[] =>
  formsOf(columns).flatMap(({ kind, oid }) => (kind === "domain" ? oid : []));

/** The type of the table's unvalidated constraint that an error names, if it names one: `c` for a check, `f` for a foreign key. */
export async function unvalidatedKind(table: Table, error: unknown): Promise<string | undefined> {
  if (!(error instanceof Error && "constraint" in error && error.constraint)) return undefined;
  const sql = `SELECT contype FROM pg_constraint WHERE ${UNVALIDATED} AND conname = $3`;
  return table.db.text(sql, [table.sql, domainsOf(table.columns), error.constraint]);
}

async function redefine(
  table: Relation,
  constraints: Constraint[],
  edit: (definition: string) => string,
): Promise<void> {
  if (constraints.length === 0) return;
  await table.db.transaction(async () => {
    await table.db.run(PASS_PROTECTION);
    for (const { definition, drop, add, comment } of constraints)
      await table.db.run(`${drop}; ${add} ${edit(definition)}; ${comment}`);
  });
}

/** Gives the unvalidated checks a condition that only recall meets. They hold for everyone else, also after a crash. */
export async function muteChecks(table: Table): Promise<void> {
  const moving = `tierline.moving(${await table.db.text("SELECT quote_literal(current_user)")})`;
  const checks = await constraintsWhere(table, `contype = 'c' AND ${UNVALIDATED}`, [
    table.sql,
    domainsOf(table.columns),
  ]);
  const audible = checks.filter(({ definition }) => !MUTED.test(definition));
  await redefine(table, audible, (definition) =>
    definition.replace(/^CHECK (\(.*\))/s, (_, condition: string) => `CHECK (${moving} OR ${condition})`),
  );
}

export async function unmuteChecks(table: Relation): Promise<void> {
  const domains = domainsOf(await readForms(table.db, table.sql));
  const checks = await constraintsWhere(table, `contype = 'c' AND ${OWN}`, [table.sql, domains]);
  const muted = checks.filter(({ definition }) => MUTED.test(definition));
  await redefine(table, muted, (definition) => definition.replace(MUTED, ""));
}

/** A foreign key takes no condition, so it is away for the work, within the caller's transaction and under its locks. */
export async function withoutUnvalidatedKeys(table: Table, work: () => Promise<void>): Promise<void> {
  const keys = await constraintsWhere(table, `contype = 'f' AND ${UNVALIDATED}`, [table.sql, []]);
  await table.db.run(PASS_PROTECTION);
  for (const { drop } of keys) await table.db.run(drop);
  await work();
  for (const { definition, add, comment } of keys) await table.db.run(`${add} ${definition}; ${comment}`);
}
