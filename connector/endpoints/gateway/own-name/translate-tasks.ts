// The translation of a statement that names a table that is cut over, as tasks for a planning thread.

import type { Node } from "libpg-query";
import { withLocalValues } from "../../../../rewrite/postgres/local-values.ts";
import { applyEdits, type Edit, parseStatements, printStatement } from "../../../../rewrite/postgres/parse.ts";
import { regroup } from "../../../../rewrite/postgres/regroup.ts";
import { nameAsWritten, relationsIn, runningQuery } from "../../../../rewrite/postgres/relations.ts";
import { bodyOf, conjunction, findAll, kindOf, namesOf } from "../../../../rewrite/postgres/syntax.ts";
import { quoteName } from "../../../../rewrite/quote.ts";
import { parsed } from "../../../planning/parsed.ts";
import type { TableChange } from "../../../rdbms/postgres/migration/table-change.ts";
import { type Access, accessesIn } from "./accesses.ts";
import { attemptOf } from "./attempts.ts";
import { catalogEdits } from "./catalogs.ts";
import { creationEdits, unplacedName } from "./creation.ts";
import { heapName, replaceName, replaceRelation } from "./edits.ts";
import { type Facts, isBuiltInBy, ownTable } from "./facts.ts";
import { withGuard } from "./guards.ts";
import { lookUpEdits } from "./look-ups.ts";
import { tableChangeOf } from "./table-changes.ts";
import { thawFor } from "./thaws.ts";
import { commentOnView, listedRelations, storedRelations, utilityEdits } from "./utilities.ts";

/** The names that a statement uses, its relations' as they are written. */
export interface NamesUsed {
  readonly relations: readonly string[];
  readonly functions: readonly string[];
  /** Whether it creates an object and names no schema for it. */
  readonly creates: boolean;
  readonly isLock: boolean;
}

export interface Translated {
  readonly sql: string;
  readonly before: readonly string[];
  readonly attempt: string | undefined;
  readonly mayRewrite: boolean;
  /** Whether it reads the catalogs, in a way that PostgreSQL may not accept. */
  readonly isMasked: boolean;
  readonly change?: TableChange | undefined;
}

export function onlyStatement(sql: string): Node | undefined {
  try {
    const [statement, another] = parsed(sql);
    return another ? undefined : statement;
  } catch {
    // PostgreSQL reports the error itself.
    return undefined;
  }
}

export function namesUsed(sql: string): NamesUsed | undefined {
  const statement = onlyStatement(sql);
  if (!statement) return undefined;
  return {
    relations: [...new Set([...relationsIn(statement), ...listedRelations(statement)].map(nameAsWritten))],
    functions: [...new Set(findAll(statement, "FuncCall").map(({ funcname }) => namesOf(funcname).at(-1) ?? ""))],
    creates: unplacedName(statement, sql) !== undefined,
    isLock: "LockStmt" in statement,
  };
}

function isOnlyExplained(statement: Node): boolean {
  const explain = bodyOf(statement, "ExplainStmt");
  return !!explain && !findAll(explain.options, "DefElem").some(({ defname }) => defname === "analyze");
}

function accessEdits(query: Node, bytes: Buffer, accesses: readonly Access[]): Edit[] {
  // A column cannot be qualified by a schema once its relation has an alias.
  const qualified = findAll(query, "ColumnRef").flatMap(({ fields, location = 0 }) => {
    const [schema, name = "", column] = namesOf(fields);
    const isMoved = column && accesses.some(({ table }) => table.table.schema === schema && table.table.name === name);
    return isMoved
      ? replaceName(bytes, location, quoteName(name) + (column === "*" ? "" : `.${quoteName(column)}`))
      : [];
  });
  return [...accesses.map(({ relation, table }) => replaceRelation(bytes, relation, heapName(table))), ...qualified];
}

/** Adds each check to its write's condition, in the statement as it stands after the edits. */
function withChecks(sql: string, original: Node, accesses: readonly Access[], checks: readonly (Node | undefined)[]) {
  const [edited] = parseStatements(sql);
  for (const kind of ["UpdateStmt", "DeleteStmt", "MergeStmt"] as const) {
    const written = findAll(original, kind);
    for (const [index, write] of findAll(edited, kind).entries()) {
      const check = checks[accesses.findIndex((access) => access.write === written[index])];
      const clause = kind === "MergeStmt" ? "joinCondition" : "whereClause";
      const condition = (write as NonNullable<Access["write"]>)[clause];
      if (check) Object.assign(write, { [clause]: conjunction([check, ...(condition ? [condition] : [])]) });
    }
  }
  return edited ? printStatement(edited) : sql;
}

export function translateStatement({ sql, facts }: { sql: string; facts: Facts }): Translated | null {
  const statement = onlyStatement(sql);
  if (!statement) return null;
  const bytes = Buffer.from(sql);
  const query = runningQuery(statement);
  const relations = relationsIn(statement);
  const named = new Set(relations);
  const accesses = query ? accessesIn(query, facts, named) : [];
  const read = relations.filter((relation) => !accesses.some((access) => access.relation === relation));
  const masks = query && /pg_|information_schema|regclass/i.test(sql) ? catalogEdits(query, bytes, read, facts) : [];
  const lookUps = accesses.length + masks.length === 0 ? lookUpEdits(statement, bytes, read, facts) : [];
  const edits = [
    ...lookUps,
    ...(query && accesses.length > 0 ? accessEdits(query, bytes, accesses) : []),
    ...(/\bgroup\b/i.test(sql) ? regroup(statement, (one) => (named.has(one) ? ownTable(facts, one) : undefined)) : []),
    ...(query === statement ? [] : utilityEdits(statement, sql, bytes, facts)),
    ...creationEdits(statement, sql, facts.creationSchema),
    ...masks,
  ];
  const change = query ? undefined : tableChangeOf(statement, facts);
  if (edits.length === 0 && !change) return null;

  const thawed = isOnlyExplained(statement) ? [] : accesses;
  const thaws = thawed.map((access, index) => thawFor(access, accesses.slice(0, index), facts));
  const before = thaws.flatMap(({ statements }) => statements);
  const isBulk = ["CopyStmt", "TruncateStmt", "LockStmt"].includes(kindOf(statement));
  const stored = [...accesses.map(({ relation }) => relation), ...(isBulk ? storedRelations(statement) : [])];
  const checks = thaws.map(({ check }) => check);
  const isQuery = lookUps.length === 0 && accesses.every(({ insert }) => insert);
  const edited = applyEdits(sql, edits);
  return {
    sql: checks.some(Boolean) ? withChecks(edited, statement, accesses, checks) : edited,
    before: [...withGuard(before, stored, facts), ...commentOnView(statement, facts)],
    attempt: masks.length === 0 ? attemptOf(statement, sql, relations, facts) : undefined,
    mayRewrite:
      !change &&
      masks.length === 0 &&
      (query
        ? read.length > 0 && (isQuery || withLocalValues(query, isBuiltInBy(facts)) !== query)
        : "CopyStmt" in statement),
    isMasked: masks.length > 0 && accesses.length === 0,
    change,
  };
}
