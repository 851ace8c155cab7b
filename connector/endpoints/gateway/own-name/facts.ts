// What a translation needs to know of the names in a statement.
import type { FuncCall, RangeVar } from "libpg-query";
import type { KeyedTable } from "../../../../rewrite/postgres/regroup.ts";
import { nameAsWritten } from "../../../../rewrite/postgres/relations.ts";
import { namesOf } from "../../../../rewrite/postgres/syntax.ts";
import type { Owner } from "../../../rdbms/postgres/session/names.ts";

export interface OwnColumn {
  readonly name: string;
  /** Without a length, to which a cast would cut a value. */
  readonly type: string;
  readonly generated: boolean;
  readonly default: string | null;
}

/** A table that is cut over, as `tierline.describe_name` gives it. */
export interface OwnTable extends Owner, KeyedTable {
  readonly kind: "own";
  /** Of the relation that the name means, which is the view with the table's name or the hybrid view. */
  readonly oid: string;
  /** Whether that is the view with the table's name. */
  readonly isOwnName: boolean;
  /** Otherwise its cold rows are read-only, and any thaw fails. */
  readonly isWritable: boolean;
  /** Whether the caller may read all of the heap, and finds the view's columns there. */
  readonly isHeapReadable: boolean;
  /** Whether a write that changes no row may still fire a trigger or a rule. */
  readonly actsWithoutRows: boolean;
  /**
   * Whether pg_repack is at work on the heap, now or in the caller's snapshot. The heap that it leaves lacks rows in an
   * older snapshot, which only the view's check can tell.
   */
  readonly isRepacking: boolean;
  readonly columns: readonly OwnColumn[];
  /** The columns by which its rows are thawed. */
  readonly identity: readonly string[];
  /** Each unique index's columns or expressions, as SQL. */
  readonly uniqueKeys: Readonly<Record<string, readonly string[]>>;
}

/** One of PostgreSQL's own tables or views that lists relations. */
export interface CatalogRelation {
  readonly kind: "catalog";
  readonly name: string;
  readonly columns: readonly string[];
}

export interface FunctionFacts {
  /** Whether a call may have an effect, or give another result the next time. */
  readonly isVolatile: boolean;
  readonly isBuiltIn: boolean;
}

export interface Facts {
  /** By the name as it is written. Null for any other relation. */
  readonly relations: ReadonlyMap<string, OwnTable | CatalogRelation | null>;
  /** By name. */
  readonly functions: ReadonlyMap<string, FunctionFacts | undefined>;
  /** Where new objects belong, if the search path would put them into a hybrid schema. */
  readonly creationSchema?: string | undefined;
  /** Whether PostgreSQL will keep the statement, to run it many times. */
  readonly isPrepared: boolean;
}

export function ownTable({ relations }: Facts, relation: RangeVar | undefined): OwnTable | undefined {
  const found = relation && relations.get(nameAsWritten(relation));
  return found?.kind === "own" ? found : undefined;
}

/** Whether a query may take its answer from the heap alone, if it finds its row there. */
export const mayReadHeap = (table: OwnTable): boolean => table.isHeapReadable && !table.isRepacking;

export const functionName = ({ funcname }: FuncCall): string => namesOf(funcname).at(-1) ?? "";

/** A function that has not been looked up may do anything. */
export const functionOf = ({ functions }: Facts, call: FuncCall): FunctionFacts =>
  functions.get(functionName(call)) ?? { isVolatile: true, isBuiltIn: false };

export const isBuiltInBy =
  ({ functions }: Facts) =>
  (name: string): boolean =>
    functions.get(name)?.isBuiltIn ?? false;
