import type { Manifest } from "../../connector/catalog/manifest.ts";
import { UserError } from "../../connector/errors.ts";
import { displayTable, quoteName } from "../../rewrite/quote.ts";
import type { TableName } from "../../rewrite/types.ts";
import type { Job } from "../tiering/job.ts";
import { splitOutside } from "./join-grammar.ts";

/** Reads a table's name. One without a schema is taken to be in the schema of the table that `-t` names. */
export const tableNamed = ({ rdbms, table }: Pick<Job, "rdbms" | "table">, text: string): TableName =>
  rdbms.names.parseTable(splitOutside(text, String.raw`\.`).length > 1 ? text : `${quoteName(table.schema)}.${text}`);

/** The current version of a table that a join or summary reads. */
export async function baseOf({ rdbms, folder }: Pick<Job, "rdbms" | "folder">, table: TableName): Promise<Manifest> {
  const version = (await rdbms.catalog.find(table))?.version;
  if (version) return folder.readManifest(version);
  throw new UserError(`${displayTable(table)} is not an offloaded or presented table`, "Offload or present it first");
}
