import type { TableName } from "../../../../rewrite/types.ts";
import type { Manifest } from "../../../catalog/manifest.ts";
import type { SchemaChange } from "../../schema-change.ts";
import type { Database } from "../session/database.ts";
import type { Owner } from "../session/names.ts";

/** More objects that stand on a table's hybrid objects. The functions run inside the caller's transaction. */
export interface Attachment {
  /** Its views. A switch locks them before what lies beneath them, as their readers do. */
  views(db: Database, owner: Owner): Promise<TableName[]>;
  /** Runs in every switch, after the hybrid view is replaced. */
  publish(db: Database, manifest: Manifest): Promise<void>;
  /** Runs before the switch to a version with other columns. Its views' columns have their new names already. */
  follow?(db: Database, change: SchemaChange): Promise<void>;
  /** Runs before the hybrid view is dropped: for good, or to publish a presented table anew with other columns. */
  drop(db: Database, owner: Owner): Promise<void>;
}
