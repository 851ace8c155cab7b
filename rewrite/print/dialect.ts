import type { Aggregate, AggregateFunction, Call, Operation } from "../backend-tree.ts";
import type { SqlType } from "../types.ts";
import type { ValueList } from "../value-list.ts";

/** Writes a call from its arguments' SQL. The result must be safe to use as an operand. It may refuse. */
export type CallPrinter = (args: readonly string[], call: Call) => string;

/** Where a remote backend falls short of the RDBMS. */
export interface Limits {
  readonly statementBytes: number;
  /** Its tables keep the sign of a zero. */
  readonly negativeZero: boolean;
  readonly decimalScale: number;
  /** IN finds NaN equal to itself. */
  readonly nanMatches: boolean;
  /** An outer join needs no equality between its sides. */
  readonly joinsOnAnything: boolean;
}

/** All that the printer knows of one backend's SQL. What has no entry is refused, and runs in the RDBMS. */
export interface Dialect {
  readonly name: string;
  quoteName(name: string): string;
  typeName(type: SqlType): string;
  /** From canonical text. It may refuse. */
  literal(type: SqlType, text: string): string;
  readonly operations: Readonly<Partial<Record<Operation, CallPrinter>>>;
  readonly aggregates: Readonly<Partial<Record<AggregateFunction, string>>>;
  /** Writes an aggregate from its function's name, its arguments and its filter. */
  aggregate(name: string, args: readonly string[], filter: string | undefined, aggregate: Aggregate): string;
  /** Takes the place of `aggregate` where there may be many groups. */
  readonly aggregateOfManyGroups?: Dialect["aggregate"];
  /** A SELECT that gives these columns of canonical text, which are equally long, under these names. */
  rows(columns: readonly { name: string; type: SqlType; values: ValueList }[]): string;
  /** A longer IN list is written as a join with `rows`. */
  readonly longestInList: number;
  /** What to sort by, for a value of this type. */
  sortKey(sql: string, type: SqlType): string | readonly string[];
  page(limit: bigint | undefined, offset: bigint | undefined): string;
  /**
   * The same value, in a form that the optimizer cannot trace to a scan. It is for a backend that filters a scan by what a
   * join or a top-N has seen so far, even where that changes the answer.
   */
  fenced?(value: string): string;
  /** The same OR, in a form from which the optimizer derives no filter for each of its tables. */
  undivided?(condition: string): string;
  /** Its optimizer takes each row of a joined table to have as many facts as any other, whatever their keys' ranges. */
  readonly spreadsFactsEvenly?: boolean;
  /** It hashes an outer join only on comparisons between the two sides. */
  readonly hashesOnlyComparisons?: boolean;
  /** Its windows and grouping sets are known to give what the RDBMS's do. */
  readonly analytic?: boolean;
  /** It has ANTI JOIN, which is quicker than an outer join that keeps the rows without a partner. */
  readonly antiJoin?: boolean;
  /** A number from 0 up to 1. */
  readonly random?: string;
  /** With these, each select also takes the shapes of portable.ts. */
  readonly limits?: Limits;
  /** The form in which a result's value reaches the connector unchanged, where that is not the value itself. */
  sent?(sql: string, type: SqlType): string;
}
