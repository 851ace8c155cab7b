import type { Node, RangeVar, SelectStmt } from "libpg-query";
import type { Locale } from "../postgres/operand.ts";
import type { Aliases } from "../postgres/qualify.ts";
import { findAll, freeColumns } from "../postgres/syntax.ts";
import type { Dialect } from "../print/dialect.ts";
import type { Reason } from "../reason.ts";
import type { TableFacts } from "../table.ts";
import type { Column, TableName } from "../types.ts";
import { tagged } from "../untagged.ts";
import type { Verdict } from "../verdict.ts";
import type { RuleName, Switches } from "./switches.ts";

/** A table that PostgreSQL holds. Its bounds are assumed; the connector checks the real values when they arrive. */
export interface LocalTable {
  readonly kind: "local";
  readonly name: TableName;
  readonly facts: TableFacts;
  /** Average bytes of text a value, by column name. */
  readonly widths: Readonly<Record<string, number>>;
  /** By column name: values that divide so many rows into equal shares. Cold rows count until they are reclaimed. */
  readonly spreads: Readonly<Record<string, { readonly rows: number; readonly quantiles: string[] } | undefined>>;
}

export interface HybridTable {
  readonly kind: "hybrid";
  readonly name: TableName;
  readonly tableId: string;
  /** Of its cold rows. */
  readonly facts: TableFacts;
  /** A view of its hot rows. */
  readonly hot: LocalTable;
  /** SQL for a one-row view: `ticket`, `all_rows`, `below`, and `min_` and `max_` with the field of each `edged` column. */
  readonly coldView: string;
  readonly edged: ReadonlySet<Column>;
  readonly allCold: boolean;
  readonly boundary?: { readonly column: Column; readonly below: string } | undefined;
}

export type Table = LocalTable | HybridTable;

/** PostgreSQL orders its values as the stored bounds are ordered. */
export const hasEdges = ({ declared }: Pick<Column, "declared">): boolean =>
  /^(smallint|integer|bigint|numeric(\(.*)?|date|timestamp(\(\d\))? with(out)? time zone)$/.test(declared);

export interface FunctionTraits {
  readonly volatile: boolean;
  readonly aggregate: boolean;
  readonly returnsSet: boolean;
}

/** What the rules may know of the caller's session. */
export interface Catalog {
  readonly switches: Switches;
  readonly locale: Locale;
  readonly dialect: Dialect;
  /** Undefined for a relation whose size is not known, such as a view. */
  table(name: RangeVar): Table | undefined;
  /** Of any function of that name. */
  traits(name: string): FunctionTraits;
  /** The built-in type of a select's first column. Undefined where it is another, or is not known yet. */
  typeOf(select: SelectStmt): string | undefined;
}

/** One request to the backend. */
export interface Fragment {
  /** Where its rows go in the statement. */
  readonly alias: string;
  /** Gives the request as one value of text, or null or no row where no cold row can match. */
  readonly request: SelectStmt;
  /** Each column's type and collation, in SQL. */
  readonly types: readonly string[];
  readonly estimatedRows: number;
  /** It may be read once for each row of an outer query. */
  readonly rescanned: boolean;
}

/** One statement's rewrite, while it is under way. */
export class Rewriting {
  readonly decisions: Verdict[] = [];
  /** Each comes after those that its request reads. */
  readonly fragments: Fragment[] = [];
  /** Finished FROM items, by the alias of the stand-in that keeps later rules out of them. */
  readonly finished = new Map<string, Node>();

  constructor(
    readonly catalog: Catalog,
    readonly aliases: Aliases,
    /** The readers of a fragment each get part of its rows, so none may finish a group. */
    readonly inBuckets: boolean,
  ) {}

  isOn(rule: RuleName): boolean {
    return this.catalog.switches[rule];
  }

  tableOf(item: Node): Table | undefined {
    return "RangeVar" in item && item.RangeVar.schemaname ? this.catalog.table(item.RangeVar) : undefined;
  }

  hybridOf(item: Node): HybridTable | undefined {
    const table = this.tableOf(item);
    return table?.kind === "hybrid" ? table : undefined;
  }

  /** Asks only about a select that PostgreSQL can describe by itself, since it logs an error for any other. */
  typeOf(select: SelectStmt): string | undefined {
    const standsAlone =
      freeColumns(select).length === 0 && findAll(select, "RangeVar").every(({ schemaname }) => schemaname);
    return standsAlone ? this.catalog.typeOf(select) : undefined;
  }

  decide(...verdicts: readonly Verdict[]): void {
    const isNew = (verdict: Verdict) =>
      !this.decisions.some(
        (made) => made.subject === verdict.subject && JSON.stringify(made.reason) === JSON.stringify(verdict.reason),
      );
    for (const verdict of verdicts) if (isNew(verdict)) this.decisions.push(verdict);
  }
}

export const applied = (subject: string, reason?: string): Verdict => ({
  subject,
  topic: "rule",
  outcome: "exact",
  reason: reason ? tagged(reason) : undefined,
});

export const declined = (subject: string, reason: Reason | string): Verdict => ({
  subject,
  topic: "rule",
  outcome: "refused",
  reason: tagged(reason),
});

export const switchedOff = (rule: RuleName): string => `tierline.${rule} is off`;
