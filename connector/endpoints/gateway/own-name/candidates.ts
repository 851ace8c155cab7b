// The reclaimed rows that a statement may write or lock. They are found by a query of their own, so whatever cannot
// safely be evaluated twice is left out of it. That finds more rows, which is harmless, and never fewer.
import type { CommonTableExpr, Node, RangeVar, SelectStmt } from "libpg-query";
import { withLocalValues } from "../../../../rewrite/postgres/local-values.ts";
import { columnUnder } from "../../../../rewrite/postgres/regroup.ts";
import { relationsIn } from "../../../../rewrite/postgres/relations.ts";
import {
  aliasOf,
  bodyOf,
  columnNode,
  conjunction,
  findAll,
  integerOf,
  namesOf,
  targetsOf,
  transform,
} from "../../../../rewrite/postgres/syntax.ts";
import { hotName } from "../../../rdbms/postgres/session/heap.ts";
import { helperName, SCHEMA } from "../../../rdbms/postgres/session/names.ts";
import type { Access } from "./accesses.ts";
import { type Facts, functionName, functionOf, isBuiltInBy } from "./facts.ts";

const SYSTEM_COLUMNS = ["ctid", "xmin", "xmax", "cmin", "cmax", "tableoid"];
/** These are volatile, but a second call has no effect, and its result selects the same old rows. */
const HARMLESS = ["gen_random_uuid", "uuid_generate_v4", "uuidv4", "uuidv7", "clock_timestamp"];

export const plainSelect = (clauses: SelectStmt): SelectStmt => ({
  limitOption: "LIMIT_OPTION_DEFAULT",
  op: "SETOP_NONE",
  ...clauses,
});

/** The names by which a tree's columns may be qualified. */
function aliasesIn(tree: unknown): string[] {
  if (typeof tree !== "object" || tree === null) return [];
  const { aliasname, relname } = tree as { aliasname?: string; relname?: string };
  const called = namesOf(bodyOf(tree as Node, "FuncCall")?.funcname).slice(-1);
  return [aliasname ?? relname ?? [], called, ...Object.values(tree).map(aliasesIn)].flat();
}

/** Decides which parts of a statement can be evaluated before it, and writes them for that. */
export class Rehearser {
  private readonly queries: CommonTableExpr[] = [];
  private readonly unusable = new Set<string>();

  /** `earlier` are the accesses whose rows have been thawed by then, and that therefore read the heap. */
  constructor(
    private readonly access: Access,
    private readonly earlier: readonly Access[],
    private readonly facts: Facts,
  ) {
    for (const query of access.queries.flatMap(({ ctes = [] }) => ctes)) {
      const { ctename = "", ctequery, ...rest } = bodyOf(query, "CommonTableExpr") ?? {};
      const select = ctequery && (bodyOf(ctequery, "SelectStmt") ?? rowsWritten(ctequery));
      const holdsAccess = relationsIn(ctequery).includes(access.relation);
      if (select && !holdsAccess && this.isSafe(select))
        this.queries.push({ ...rest, ctename, ctequery: { SelectStmt: select } });
      else if (!holdsAccess) this.unusable.add(ctename);
    }
  }

  isSafe(tree: unknown): boolean {
    const alias = aliasOf(this.access.relation);
    const isColumn = (name: string) => this.access.table.columns.some((column) => column.name === name);
    return (
      findAll(tree, "FuncCall").every(
        (call) => !functionOf(this.facts, call).isVolatile || HARMLESS.includes(functionName(call)),
      ) &&
      findAll(tree, "ColumnRef").every(({ fields }) => {
        const names = namesOf(fields).join(".");
        const isWholeRow = names === alias && !isColumn(alias);
        return !isWholeRow && !SYSTEM_COLUMNS.includes(namesOf(fields).at(-1) ?? "");
      }) &&
      ["SetToDefault", "RangeTableSample"].every((kind) => findAll(tree, kind as "SetToDefault").length === 0) &&
      relationsIn(tree).every(({ schemaname, relname = "" }) => schemaname || !this.unusable.has(relname))
    );
  }

  /** A SELECT with the WITH queries that it may use, reading the reclaimed rows for the access. */
  complete(select: SelectStmt): SelectStmt {
    const recursive = this.access.queries.some((clause) => clause.recursive) || undefined;
    const ctes = this.queries.map((CommonTableExpr) => ({ CommonTableExpr }));
    const whole = ctes.length > 0 ? { ...select, withClause: { ctes, recursive } } : select;
    return withLocalValues(this.redirect(whole), isBuiltInBy(this.facts));
  }

  private redirect<T>(tree: T): T {
    const moved = (relation: RangeVar, schemaname: string, relname: string): Node => ({
      RangeVar: {
        schemaname,
        relname,
        inh: true,
        relpersistence: "p",
        alias: relation.alias ?? { aliasname: relation.relname },
      },
    });
    return transform(tree, (node) => {
      const [relation, select, column] = [
        bodyOf(node, "RangeVar"),
        bodyOf(node, "SelectStmt"),
        bodyOf(node, "ColumnRef"),
      ];
      // SKIP LOCKED decides which rows are chosen, so it stays. The statement then finds those rows locked for itself.
      const skips = findAll(select?.lockingClause, "LockingClause").some(
        ({ waitPolicy }) => waitPolicy === "LockWaitSkip",
      );
      if (select?.lockingClause && !skips)
        return { SelectStmt: this.redirect({ ...select, lockingClause: undefined }) };
      if (column?.fields?.length === 3) return { ColumnRef: { fields: column.fields.slice(1) } };
      if (relation === this.access.relation) return moved(relation, SCHEMA, helperName(this.access.table, "reclaimed"));
      const locked = this.earlier.find((other) => other.lock && other.relation === relation);
      if (!relation || !locked) return undefined;
      const { schema, name } = hotName(locked.table.table);
      return moved(relation, schema, name);
    });
  }
}

/** A SELECT of what a writing WITH query returns, if that can be told without the write. */
function rowsWritten(query: Node): SelectStmt | undefined {
  const [update, remove] = [bodyOf(query, "UpdateStmt"), bodyOf(query, "DeleteStmt")];
  const { relation, whereClause, withClause, returningClause } = update ?? remove ?? {};
  const assigned = update ? [...targetsOf(update).map(({ name }) => name), "*"] : [];
  const returned = findAll(returningClause, "ColumnRef").map(({ fields }) => namesOf(fields).at(-1));
  if (!relation || !returningClause || returned.some((name) => assigned.includes(name))) return undefined;
  const fromClause = [{ RangeVar: relation }, ...(update?.fromClause ?? remove?.usingClause ?? [])];
  return plainSelect({ targetList: returningClause.exprs, fromClause, whereClause, withClause });
}

/** A sort key may be an output's number or its name, which the candidates' query does not have. */
function sortKeys(select: SelectStmt): Node[] | undefined {
  const targets = targetsOf(select);
  const hasStar = targets.some(({ val }) => namesOf(bodyOf(val, "ColumnRef")?.fields).includes("*"));
  const keys = (select.sortClause ?? []).map((item) => {
    const sort = bodyOf(item, "SortBy");
    const [number, names] = [integerOf(sort?.node), namesOf(bodyOf(sort?.node, "ColumnRef")?.fields)];
    const nameOf = ({ name, val }: (typeof targets)[number]) =>
      name ?? namesOf(bodyOf(val, "ColumnRef")?.fields).at(-1);
    const output = names.length === 1 ? targets.find((target) => nameOf(target) === names[0]) : undefined;
    const node = number === undefined ? (output?.val ?? sort?.node) : hasStar ? undefined : targets[number - 1]?.val;
    return node && { SortBy: { ...sort, node } };
  });
  return keys.every((key) => key !== undefined) ? keys : undefined;
}

export interface Candidates {
  /** Gives the identity's columns, as k1, k2 and so on. */
  readonly select: SelectStmt;
  /** Whether it gives just the rows that the statement will take. */
  readonly isExact: boolean;
  readonly isJoined: boolean;
  /** Whether it is sorted as the statement is, so that the statement's LIMIT holds for it. */
  readonly isLimited: boolean;
}

export function candidatesOf(access: Access, rehearser: Rehearser, more: readonly Node[] = []): Candidates {
  const { relation, table, conditions, lock } = access;
  const alias = aliasOf(relation);
  const keepsJoins = access.from.every((item) => rehearser.isSafe(item));
  const fromClause = keepsJoins ? [...access.from] : [{ RangeVar: relation }];
  const dropsJoins = !keepsJoins && (access.from.length > 1 || !("RangeVar" in (access.from[0] ?? {})));
  const isOwnColumn = (name = "") => table.columns.some((column) => column.name === name);
  const standsAlone = (condition: Node) => {
    const known = aliasesIn([fromClause, condition]);
    return findAll(condition, "ColumnRef").every((reference) =>
      dropsJoins
        ? isOwnColumn(columnUnder(alias, reference))
        : known.includes(namesOf(reference.fields).at(-2) ?? alias),
    );
  };
  const kept = conditions.filter((condition) => rehearser.isSafe(condition) && standsAlone(condition));
  const isExact = keepsJoins && kept.length === conditions.length;
  const sortClause = isExact && lock?.select.limitCount ? sortKeys(lock.select) : undefined;
  const { limitCount, limitOffset, limitOption } = lock?.select ?? {};
  const isLimited =
    !!sortClause &&
    limitOption === "LIMIT_OPTION_COUNT" &&
    [...sortClause, limitCount, limitOffset].every((part) => rehearser.isSafe(part));
  const select = plainSelect({
    targetList: table.identity.map((column, index) => ({
      ResTarget: { name: `k${index + 1}`, val: columnNode(alias, column) },
    })),
    fromClause,
    whereClause: conjunction([...kept, ...more]),
    ...(isLimited && sortClause.length > 0 && { sortClause }),
  });
  const isJoined = fromClause.length > 1 || !("RangeVar" in (fromClause[0] ?? {}));
  return { select: rehearser.complete(select), isExact, isJoined, isLimited };
}
