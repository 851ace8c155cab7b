import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readScan, wholeScan } from "../../connector/backends/backend.ts";
import { newId } from "../../connector/catalog/data-folder.ts";
import { planBackend } from "../../connector/engine/backend-plan.ts";
import { coldTable } from "../../connector/engine/cold-tables.ts";
import { openBackend } from "../../connector/open/backend.ts";
import { ALL_ROWS } from "../../connector/rdbms/source.ts";
import { MAX_BATCH_ROWS } from "../../connector/rows/batch.ts";
import { batchOf, textRows } from "../../connector/rows/text/text-rows.ts";
import { loadSettings } from "../../connector/settings.ts";
import { tableColumn } from "../../rewrite/cold/table.ts";

export const columnsOf = (types) =>
  Object.entries(types).map(([field, type]) => ({ name: field, field, declared: "", type, nullable: true }));

export async function collect(batches) {
  const rows = [];
  for await (const batch of batches) rows.push(...textRows(batch));
  return rows;
}

/** A backend of its own, in a folder whose name could be taken for a pattern, a string's end or a partition. */
export async function openStore(env = {}) {
  const home = await mkdtemp(join(tmpdir(), "tierline [a]*'?-"));
  const settings = loadSettings({ OFFLOAD_HOME: home, OFFLOAD_DATA: "v=7", ...env });
  const backend = await openBackend(settings);
  return {
    backend,
    data: settings.data,
    async write(types, rows, layout = {}, tableId = newId()) {
      const columns = columnsOf(types);
      const writer = await backend.write(tableId, columns, { partitionBy: [], sortBy: [], ...layout });
      for (let at = 0; at < rows.length; at += MAX_BATCH_ROWS) {
        await writer.append(batchOf(Object.values(types), rows.slice(at, at + MAX_BATCH_ROWS))).catch(async (error) => {
          await writer.discard();
          throw error;
        });
      }
      const set = await writer.finish();
      return { writer, set, files: set.files, scan: wholeScan(tableId, columns, [set]) };
    },
    /** The backend's query for a select over what was written, which is the table `t`. */
    plan({ scan, set }, select, bucket = undefined) {
      const content = { kind: "offloaded", chunks: [], layout: { partitionBy: [], sortBy: [] }, cold: ALL_ROWS };
      const table = coldTable({ ...scan, version: "v", table: { schema: "", name: "t" }, distinct: {}, content }, [
        set,
      ]);
      const columns = Object.fromEntries(scan.columns.map((column) => [column.field, tableColumn("t", table, column)]));
      const whole = { from: [{ kind: "table", alias: "t", version: "v" }], where: [], ...select(columns) };
      return planBackend(backend, whole, new Map([["v", table]]), bucket && { ...bucket, alias: "t" });
    },
    read: (scan, options = undefined) => collect(readScan(backend, scan, options)),
    select: (sql, types, options = undefined) => collect(backend.run({ sql, types }, options)),
    async close() {
      await backend.close();
      await rm(home, { recursive: true });
    },
  };
}
