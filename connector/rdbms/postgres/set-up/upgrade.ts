import { displayTable } from "../../../../rewrite/quote.ts";
import type { TableName } from "../../../../rewrite/types.ts";
import { messageOf } from "../../../errors.ts";
import type { ReadManifest, Upgrade, UpgradeStep } from "../../catalog.ts";
import { CATALOG_FORMAT, claim, findEntry, readFormat } from "../catalog/catalog.ts";
import { publishVersion } from "../hybrid/publish.ts";
import type { Database } from "../session/database.ts";
import { mappingsHoldSecret } from "./connector-access.ts";
import { FORMAT_STEPS } from "./formats.ts";
import { install } from "./install.ts";

const tablesBehind = async (db: Database, format: number): Promise<TableName[]> =>
  db.select(
    `SELECT schema_name AS schema, table_name AS name FROM tierline.tables
     WHERE version IS NOT NULL AND ${format < CATALOG_FORMAT ? "true" : `format < ${CATALOG_FORMAT}`} ORDER BY 1, 2`,
  );

/**
 * Publishes a table's current version again. A table that cannot be published now, such as one in the middle of a change
 * of columns, goes on working as it is. Failing here would stop the very command that mends it.
 */
async function republish(db: Database, table: TableName, readManifest: ReadManifest): Promise<string | undefined> {
  try {
    await db.transaction(async () => {
      await claim(db, table, "transaction");
      const version = (await findEntry(db, table))?.version;
      if (version) await publishVersion(db, await readManifest(version));
    });
    return undefined;
  } catch (error) {
    return `Left for the next command with -x: ${messageOf(error)}`;
  }
}

async function withdrawSecret(db: Database): Promise<string> {
  await install(db);
  return (await mappingsHoldSecret(db))
    ? "Left until every table has the new format"
    : "Done. Earlier dumps hold the secret, so run tierline rotate-secret -x";
}

/** Plans the remaining steps from what the catalog records, so an upgrade that was killed resumes where it stopped. */
export async function planUpgrade(db: Database, readManifest: ReadManifest): Promise<Upgrade | undefined> {
  const present = await readFormat(db);
  if (present === undefined) return undefined;
  const steps: UpgradeStep[] = FORMAT_STEPS.slice(present).map(({ format }) => ({
    title: `Upgrade the catalog to format ${format}, which earlier releases cannot read`,
    run: async () => void (await install(db, format)),
  }));
  for (const table of await tablesBehind(db, present)) {
    steps.push({
      title: `Upgrade the hybrid objects of ${displayTable(table)} to format ${CATALOG_FORMAT}`,
      publishes: true,
      run: () => republish(db, table, readManifest),
    });
  }
  if (await mappingsHoldSecret(db))
    steps.push({ title: "Take the connector's secret out of the user mappings", run: () => withdrawSecret(db) });
  return steps.length > 0 ? { format: CATALOG_FORMAT, steps } : undefined;
}
