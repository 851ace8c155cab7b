// Writable tables on a replica, under logical replication, and in a restored dump.
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { loadSettings } from "../../connector/settings.ts";
import { startCluster } from "../../offload-cli/demo/cluster.ts";
import { BEFORE_2012, runProgram, useSite } from "../offload/tiers.ts";
import { startStandby } from "../operate/standby.ts";
import { eventually, hold } from "../operate/support.ts";
import { gatewayUrl } from "../rewrites/gateway.ts";
import { reservedPort } from "../support/ports.ts";
import { withRequests } from "../support/pushdown.ts";
import { serve } from "../support/service.ts";
import { createSite } from "../support/site.ts";
import { createTwins } from "./twin.ts";

const cluster = await startCluster({ fsync: "off", shared_buffers: "16MB", wal_level: "logical" });
afterAll(() => cluster.stop());
let service;
let replica;
const site = useSite(
  async (site) => {
    service = await serve(site);
    const standby = await startStandby(cluster);
    site.onClose(standby.stop);
    replica = { url: standby.urlFor(site.url), ...(await site.connect(standby.urlFor(site.url))) };
  },
  { clusterUrl: cluster.url, env: { OFFLOAD_NATIVE_ROWS: "0", OFFLOAD_FOLD_SECONDS: "0" } },
);

const TABLE = "CREATE TABLE @.t (id serial PRIMARY KEY, day date, code text UNIQUE);";
const ROWS = "INSERT INTO @.t SELECT i, date '2010-01-01' + i * 14, 'c' || i FROM generate_series(1, 100) i;";
const WRITES = `UPDATE @.t SET code = 'c1x' WHERE id = 1; DELETE FROM @.t WHERE id = 2;
                INSERT INTO @.t VALUES (-1, '2010-01-01'), (5000, '2013-01-01')`;

async function anotherDatabase() {
  const other = await createSite({ clusterUrl: cluster.url });
  site.onClose(other.close);
  return other;
}

async function replayed() {
  const written = await site.value("SELECT pg_current_wal_lsn()");
  await eventually(async () =>
    expect(await replica.value(`SELECT pg_last_wal_replay_lsn() >= '${written}'`)).toBe("t"),
  );
}

/** Starts a second connector, whose gateway leads to the replica. The replica still calls the first one. */
async function replicaGateway() {
  const env = { ...site.env, OFFLOAD_RDBMS: replica.url };
  for (const endpoint of ["HTTP", "FDW", "GATEWAY"]) env[`OFFLOAD_${endpoint}_PORT`] = String(await reservedPort());
  const second = { ...site, settings: loadSettings(env) };
  await serve(second);
  return site.connect(gatewayUrl(second));
}

test("a replica sees writes and folds in its own snapshots", async () => {
  const { write, read } = await createTwins(site, "standby", TABLE + ROWS);
  await site.offload("standby.t", "--writable");
  const old = await site.connect(replica.url);
  await write(WRITES);
  await replayed();
  await old.rows("BEGIN ISOLATION LEVEL REPEATABLE READ");
  expect((await withRequests(service, () => read(undefined, old))).requests).toHaveLength(1);
  await eventually(async () => expect(await site.count("pg_stat_replication WHERE backend_xmin IS NOT NULL")).toBe(1));
  await write("UPDATE @.t SET code = 'again' WHERE id = 1");
  await site.tierline("compact", "-t", "standby.t", "-x");
  await replayed();
  for (const session of [old, replica]) await read(undefined, session);
  await old.rows("COMMIT");
});

test("a replica builds on no changes that were kept on its primary, whether it lags or not", async () => {
  const rows = "INSERT INTO @.t SELECT i, date '2010-01-01' + i % 9 FROM generate_series(1, 3000) i; ANALYZE @.t";
  const { write, read } = await createTwins(site, "kept", TABLE + rows);
  await site.offload("kept.t", "--writable");
  await write("UPDATE @.t SET day = day + 1 WHERE id % 25 = 0");
  await replayed();
  const sessions = [await site.connect(gatewayUrl(site)), await replicaGateway()];
  // The connector reads the changes anew once they have cost queries enough.
  let costMs = 0;
  const costs = vi.spyOn(service.engine.changeCosts, "msOn").mockImplementation(() => (costMs += 1e7));
  onTestFinished(() => costs.mockRestore());
  /** Checks a query against the twin, and gives the number of kept marks that its request built on. */
  async function keptMarksOf(session) {
    const sql = "SELECT day, count(*), sum(id) FROM @.t GROUP BY 1";
    const { requests } = await withRequests(service, () => read(sql, session));
    expect(requests.map(({ door }) => door)).toEqual(["gateway"]);
    return Number(/kept by the connector: (\d+)/.exec(JSON.stringify(requests[0].verdicts))?.[1] ?? 0);
  }
  async function expectKeptOnPrimary(marks) {
    await eventually(async () => expect(await keptMarksOf(sessions[0])).toBe(marks));
    expect(await keptMarksOf(sessions[1])).toBe(0);
  }
  await expectKeptOnPrimary(120);

  await replica.rows("SELECT pg_wal_replay_pause()");
  await eventually(async () => expect(await replica.value("SELECT pg_get_wal_replay_pause_state()")).toBe("paused"));
  await write("DELETE FROM @.t WHERE id % 50 < 2");
  await expectKeptOnPrimary(240);
  expect(await sessions[1].value("SELECT count(*) FROM kept_h.t")).toBe("3000");
  await replica.rows("SELECT pg_wal_replay_resume()");
  await replayed();
  await expectKeptOnPrimary(240);
});

test("a subscriber marks what its publisher writes", async () => {
  const publisher = await anotherDatabase();
  await publisher.rows(
    `CREATE SCHEMA sub; ${(TABLE + ROWS).replaceAll("@", "sub")} CREATE PUBLICATION everything FOR TABLE sub.t`,
  );
  await publisher.rows("SELECT pg_create_logical_replication_slot('everything', 'pgoutput')");
  await createTwins(site, "sub", TABLE + ROWS);
  await site.offload("sub.t", "--writable", ...BEFORE_2012);
  await site.rows(`CREATE SUBSCRIPTION everything CONNECTION '${publisher.url}' PUBLICATION everything
                   WITH (create_slot = false, copy_data = false)`);
  for (const sql of [WRITES, "TRUNCATE @.t; INSERT INTO @.t VALUES (1, '2010-01-01')"]) {
    await publisher.rows(sql.replaceAll("@", "sub"));
    const expected = await publisher.rows("SELECT * FROM sub.t ORDER BY id");
    await eventually(async () => expect(await site.rows("SELECT * FROM sub.t ORDER BY id")).toEqual(expected));
    expect(await site.rows("SELECT * FROM sub_h.t ORDER BY id")).toEqual(expected);
  }
  await site.rows("DROP SUBSCRIPTION everything");
});

test("a fold that an open transaction keeps from changing definitions leaves those rows pending", async () => {
  const { write, read, helper } = await createTwins(site, "busy", TABLE + ROWS);
  await site.offload("busy.t", "--writable", ...BEFORE_2012);
  const pending = async () => site.contents(`(SELECT id FROM ${await helper("changed")})`);
  const fold = () => site.tierline("compact", "-t", "busy.t", "-x");
  await write(WRITES);
  const reader = await hold(
    site,
    "; PREPARE old AS SELECT * FROM busy_h.t WHERE id = -1; SELECT FROM busy_h.t; EXECUTE old",
  );
  await fold();
  expect(await pending()).toEqual(["(-1)"]);
  expect(await reader.rows("EXECUTE old")).toHaveLength(1);
  await reader.rows("COMMIT");
  await fold();
  expect(await pending()).toEqual([]);
  expect(await reader.rows("EXECUTE old")).toHaveLength(1);

  await site.offload("busy.t", "--offload-type", "FULL");
  const writer = await hold(site, "");
  await write("INSERT INTO @.t VALUES (6000)", writer);
  await write("INSERT INTO @.t VALUES (7000); DELETE FROM @.t WHERE id = 3");
  await fold();
  await writer.rows("COMMIT");
  expect(await pending()).toEqual(["(6000)", "(7000)"]);
  await fold();
  expect(await pending()).toEqual([]);
  await read();
});

test("a restored dump has its pending changes, and goes on thawing", async () => {
  const { write } = await createTwins(site, "dumped", TABLE + ROWS);
  await site.offload("dumped.t", "--writable", ...BEFORE_2012);
  for (const command of ["cutover", "reclaim"]) await site.tierline(command, "-t", "dumped.t", "-x");
  await write(WRITES);
  const [restored, file] = [await anotherDatabase(), join(site.home, "dump.sql")];
  await runProgram("pg_dump", "-f", file, site.url);
  await runProgram("psql", "-v", "ON_ERROR_STOP=1", "-f", file, restored.url);
  expect(await write("INSERT INTO @.t VALUES (-2, NULL, 'c3')", restored)).toEqual({ code: "23505" });
  await write("UPDATE @.t SET code = NULL WHERE id < 5 RETURNING *", restored);
  await write("SELECT * FROM @.t", restored);
  expect(await restored.value("SELECT tierline.coverage(id) FROM tierline.tables WHERE schema_name = 'dumped'")).toBe(
    "exact",
  );
});
