// Writes the SELECT that a request holds, with a hole for each value, key list and table that PostgreSQL is to send.

import { isCall } from "../plan/build.ts";
import type { Moved, Plan, Scalar, Scan, SentKeys, SentValue } from "../plan/nodes.ts";
import type { HybridTable } from "../plan/tables.ts";
import { SUPERSET_FUNCTION } from "../postgres/syntax.ts";
import type { Column } from "../types.ts";
import type { Leaf } from "./blocks.ts";
import { hole } from "./holes.ts";
import { type Sql, term } from "./scalar-sql.ts";
import { fieldsFor, type Scope, SqlWriter, tableSql } from "./sql-writer.ts";

/** The schema in which a request names tables, each by its id. */
const SCHEMA = "tierline";

export type Sent = Moved | SentValue | (SentKeys & { readonly subject: string; readonly condition: Scalar });

export class RequestWriter extends SqlWriter {
  /** By the numbers of their holes. */
  readonly sent: Sent[] = [];
  /** What must be true of each table's cold view for the request to be right. */
  readonly assumptions = new Map<HybridTable, Set<string>>();
  /** The tables' columns that it reads. */
  readonly columns = new Set<Column | undefined>();
  /** The alias of the scan whose rows parallel readers may share out. */
  divided: string | undefined;

  private holeFor(sent: Sent): string {
    const known = this.sent.indexOf(sent);
    return hole(known < 0 ? this.sent.push(sent) - 1 : known);
  }

  override scalar(value: Scalar, scope: Scope): Sql {
    if (value.kind === "column") this.columns.add(value.origin?.stored);
    if (value.kind === "sent") return term(this.holeFor(value));
    if (value.kind === "keys")
      return term(this.holeFor({ ...value, condition: value, subject: this.scalar(value.column, scope).text }));
    if (!isCall(value, "superset")) return super.scalar(value, scope);
    const args = value.args.map((arg) => this.scalar(arg, scope).text);
    return { text: `${SUPERSET_FUNCTION}(${args.join(", ")})`, level: "logic" };
  }

  protected override leaf(plan: Leaf, scope: Scope): string {
    if (plan.kind !== "moved") return super.leaf(plan, scope);
    const { columns } = plan;
    const alias = this.offer(columns[0]?.origin?.alias ?? "moved", columns, scope);
    return `unnest(${this.holeFor(plan)}) ${alias}${columns.length > 0 ? `(${fieldsFor(columns).join(", ")})` : ""}`;
  }

  protected override scan(scan: Scan, scope: Scope): string {
    const { table } = scan;
    if (table.kind !== "cold" || !table.of)
      throw new Error(`A request reads ${tableSql(table.name)}, which is not cold`);
    const assumed = this.assumptions.get(table.of) ?? new Set();
    this.assumptions.set(table.of, table.assumption ? assumed.add(table.assumption) : assumed);
    const sql = super.scan(
      { ...scan, reference: { ...scan.reference, inh: true } },
      scope,
      tableSql({ schema: SCHEMA, name: table.of.tableId }),
    );
    if (scan.divided) this.divided = sql.slice(sql.lastIndexOf(" ") + 1).replaceAll('"', "");
    return sql;
  }
}

/** The moved tables and the join filters of which any one, if it is empty, leaves the plan with no rows that matter. */
export function vitalParts(plan: Plan): (Plan | Scalar)[] {
  switch (plan.kind) {
    case "moved":
      return [plan];
    case "join":
      return [...plan.inputs.flatMap(vitalParts), ...plan.conditions.filter(({ kind }) => kind === "keys")];
    case "outerJoin":
      return plan.join === "left" ? vitalParts(plan.left) : [];
    case "aggregate":
      return plan.partialOf || (plan.keys.length > 0 && !plan.sets) ? vitalParts(plan.input) : [];
    default:
      return "input" in plan ? vitalParts(plan.input) : [];
  }
}
