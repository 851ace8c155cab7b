import { type History, MOST_RUNS, type Run } from "../../catalog.ts";
import type { Database } from "../session/database.ts";
import { isInstalled, selectFromCatalog, TABLE_NAME } from "./catalog.ts";

const OF_TABLE = "schema_name = $1 AND table_name = $2";

async function recordRun(db: Database, run: Run): Promise<void> {
  if (!(await isInstalled(db))) return;
  const table = [run.table.schema, run.table.name];
  const state = [run.id, run.endedAt, run.outcome, run.steps, run.error];
  const update = "UPDATE tierline.runs SET ended_at = $2, outcome = $3, steps = $4, error = $5 WHERE id = $1";
  if (await db.text(`${update} RETURNING id`, state)) return;
  await db.transaction(async () => {
    await db.run(`UPDATE tierline.runs SET outcome = 'killed' WHERE ${OF_TABLE} AND outcome = 'running'`, table);
    await db.run(
      `INSERT INTO tierline.runs (id, ended_at, outcome, steps, error, schema_name, table_name, command, started_at)
       VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
      [...state, ...table, run.command, run.startedAt],
    );
    await db.run(
      `DELETE FROM tierline.runs WHERE id IN (
         SELECT id FROM tierline.runs WHERE ${OF_TABLE} AND command = $3 ORDER BY id DESC OFFSET ${MOST_RUNS})`,
      [...table, run.command],
    );
  });
}

const RUNS = `SELECT json_strip_nulls(to_json(run)) FROM (
           SELECT id, ${TABLE_NAME}, command, started_at AS "startedAt", ended_at AS "endedAt", outcome, steps, error
           FROM tierline.runs WHERE $1::text IS NULL OR ${OF_TABLE}) run ORDER BY id DESC`;
const LAST_OFFLOADS = `SELECT ${TABLE_NAME}, max(ended_at) AS "endedAt" FROM tierline.runs
            WHERE command = 'offload' AND outcome IN ('done', 'idle') GROUP BY schema_name, table_name`;

export const historyOf = (db: Database): History => ({
  record: (run) => recordRun(db, run),
  runs: async (table) => ((await isInstalled(db)) ? db.parsed(RUNS, [table?.schema, table?.name]) : []),
  lastOffloads: () => selectFromCatalog(db, LAST_OFFLOADS),
});
