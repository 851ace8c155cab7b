import type { Column } from "../../rewrite/types.ts";
import type { Derived } from "../catalog/derived.ts";
import type { Manifest, Offloaded } from "../catalog/manifest.ts";
import type { Batch } from "../rows/batch.ts";
import type { Selection, Stage } from "./source.ts";

/** `same`: each value keeps its text, so the files stay. `cast`: the RDBMS must convert them. */
export type Widening = "same" | "cast";

/** A change within a column's type, such as an enum's renamed label. */
export interface TypeChange {
  readonly cause: string;
  /** What has become of the values' text. Where it is unknown, `convert` gives the column as its stored text. */
  readonly text: "same" | "changed" | "unknown";
}

export interface SchemaChange {
  readonly before: Manifest<Offloaded>;
  readonly after: Manifest<Offloaded>;
  /** Each column's new name, by its old. A dropped one is absent. */
  readonly names: ReadonlyMap<string, string>;
  /** The joins and summaries on the table, with the new names. */
  readonly derived: readonly Derived[];
}

/** How an offloaded table's columns have changed since its current version, and the means to follow them. */
export interface Migration {
  /** The present name of each of the version's columns, or undefined if it was dropped. Absent where the RDBMS cannot tell. */
  readonly names?: readonly (string | undefined)[] | undefined;
  /** Where it cannot: the present columns that are known to be none of the version's, whatever their names. */
  readonly added?: readonly string[];
  /** By the column's name in the version. `convert` and `renameIn` follow them. */
  readonly typeChanges?: ReadonlyMap<string, TypeChange>;
  readonly views: "serving" | "suspended" | "dropped";
  /** The hybrid view's grants are not those that the next switch would give it. */
  readonly staleGrants?: boolean;
  /** Lets go of the source's columns. Reads fail until the next publish, and the guard holds. */
  suspend?(offloaded: readonly Column[]): Promise<void>;
  /** Undefined where values may have been lost, or may depend on how the change was made. */
  widening(from: Column, to: Pick<Column, "name" | "declared" | "type">): Widening | undefined;
  /** SQL for what an added column holds in the rows from before, if that is certain. */
  valueOfOldRows(name: string): Promise<string | undefined>;
  renameIn(condition: string, rename: (name: string) => string): Promise<string>;
  /** Stages rows in the source's present columns. Each is the SQL in `values`, or else the given column of its name. */
  convert(
    columns: readonly (Column & { readonly nameInVersion: string })[],
    batches: AsyncIterable<Batch>,
    values: ReadonlyMap<string, string>,
  ): Promise<Stage & { holdsSourceRows(selection: Selection): Promise<boolean> }>;
  /** The commit point, as Rdbms.publish is. It also sets the guard. */
  publish(change: SchemaChange): Promise<void>;
  /** Recreates the views that read offloaded tables in the hybrid schemas. Gives those that it could not, and why. */
  refreshViews?(): Promise<string[]>;
}
