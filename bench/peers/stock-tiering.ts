// Tiering with nothing but PostgreSQL: a second server, which reads the first one's rows through postgres_fdw.
import type pg from "pg";
import { quoteText } from "../../rewrite/quote.ts";
import type { Lab } from "../lab/lab.ts";
import { tablesOf, type Workload } from "../workloads/workload.ts";

/** Gives a session on the second server, in which the first is the foreign server `cold`. */
export async function secondServer(lab: Lab): Promise<pg.Client> {
  const { port, username, password } = new URL(lab.url);
  const session = await lab.connect((await lab.cluster()).url);
  await session.query(`
    CREATE EXTENSION postgres_fdw SCHEMA public;
    CREATE SERVER cold FOREIGN DATA WRAPPER postgres_fdw OPTIONS (
      host '127.0.0.1', port '${port}', dbname 'postgres', fetch_size '10000', use_remote_estimate 'true', sslmode 'disable');
    CREATE USER MAPPING FOR CURRENT_USER SERVER cold OPTIONS (user ${quoteText(username)}, password ${quoteText(password)})`);
  return session;
}

/** The second server holds the dimensions and the hot rows, indexed. Each fact's cold rows are a foreign partition. */
export async function stockTiering(lab: Lab, workload: Workload): Promise<pg.Client> {
  const [first, session] = [await lab.connect(), await secondServer(lab)];
  await first.query("CREATE SCHEMA old");
  await session.query(
    "CREATE SCHEMA remote; CREATE SCHEMA stock; IMPORT FOREIGN SCHEMA split FROM SERVER cold INTO remote",
  );
  for (const table of tablesOf(workload))
    await session.query(
      `CREATE TABLE stock.${table} (LIKE remote.${table}); INSERT INTO stock.${table} TABLE remote.${table}`,
    );
  const keys = await first.query<{ statement: string }>(`
    SELECT format('ALTER TABLE stock.%I ADD %s', relname, pg_get_constraintdef(pg_constraint.oid)) AS statement
    FROM pg_constraint JOIN pg_class ON pg_class.oid = conrelid WHERE contype = 'p' AND connamespace = 'split'::regnamespace`);
  await session.query([...keys.rows.map(({ statement }) => statement), workload.indexesSql("stock")].join(";"));
  for (const { table, key, coldBefore } of workload.facts) {
    await first.query(`CREATE VIEW old.${table} AS SELECT * FROM whole.${table} WHERE ${key} < '${coldBefore}'`);
    await session.query(`
      ALTER TABLE stock.${table} RENAME TO ${table}_hot;
      CREATE TABLE stock.${table} (LIKE remote.${table}) PARTITION BY RANGE (${key});
      ALTER TABLE stock.${table} ATTACH PARTITION stock.${table}_hot DEFAULT;
      CREATE FOREIGN TABLE stock.${table}_cold PARTITION OF stock.${table} FOR VALUES FROM (MINVALUE) TO ('${coldBefore}')
        SERVER cold OPTIONS (schema_name 'old', table_name '${table}')`);
  }
  await session.query(`VACUUM (FREEZE, ANALYZE) ${tablesOf(workload).map((table) => `stock.${table}`)}`);
  await session.query("SET search_path = stock");
  return session;
}
