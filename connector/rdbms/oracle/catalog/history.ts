import { type History, MOST_RUNS } from "../../catalog.ts";
import { BY_NAME, type Database, named } from "../session/database.ts";

export const historyOf = (db: Database): History => ({
  async record(run) {
    const { session } = db;
    const { id, command, outcome } = run;
    const table = named(run.table);
    await session.execute("DELETE FROM run_history WHERE id = :id", { id });
    await session.execute(`UPDATE run_history SET outcome = 'killed' ${BY_NAME} AND outcome = 'running'`, table);
    const entry = { ...table, id, command, outcome, run: JSON.stringify(run) };
    await session.execute("INSERT INTO run_history VALUES (:owner, :name, :id, :command, :outcome, :run)", entry);
    const trim = `DELETE FROM run_history WHERE id IN (
       SELECT id FROM run_history ${BY_NAME} AND command = :command ORDER BY id DESC OFFSET ${MOST_RUNS} ROWS)`;
    await db.commit(trim, { ...table, command });
  },
  async runs(table) {
    const sql = `SELECT run, outcome FROM run_history ${table ? BY_NAME : ""} ORDER BY id DESC`;
    const rows = await db.rows(sql, table && named(table));
    return rows.map(({ run, outcome }) => ({ ...JSON.parse(String(run)), outcome }));
  },
  async lastOffloads() {
    const rows = await db.rows(`SELECT run FROM run_history WHERE id IN (
      SELECT MAX(id) FROM run_history WHERE command = 'offload' AND outcome IN ('done', 'idle') GROUP BY owner, name)`);
    return rows.map(({ run }) => JSON.parse(String(run)));
  },
});
