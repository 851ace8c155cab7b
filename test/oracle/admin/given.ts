// An Oracle site whose driver gives fixed rows and takes note of every statement. Nothing here runs SQL.
import { execFileSync } from "node:child_process";
import { chmod, mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { oracleDriver } from "../../../connector/rdbms/oracle/session/driver.ts";
import { loadSettings } from "../../../connector/settings.ts";
import { reservedPort } from "../../support/ports.ts";
import { runWith } from "../../support/site.ts";

export const columnRow = (name, type, more = {}) => ({
  ...{ column_name: name, data_type: type, data_precision: null, data_scale: null, nullable: "Y" },
  ...{ collation: null, hidden_column: "NO", virtual_column: "NO", ...more },
});

export const dateBound = (day) => `TO_DATE(' ${day} 00:00:00', 'SYYYY-MM-DD HH24:MI:SS', 'NLS_CALENDAR=GREGORIAN')`;

const partition = (name, bound) => ({
  partition_name: name,
  high_value: bound,
  partitioning_type: "RANGE",
  bytes: "65536",
});

/** SH.SALES before any offload, by a word of the query that asks. The first word that matches counts. */
const SALES = {
  "USER AS name": [{ name: "TIERLINE" }],
  v$database: [{ catalog_id: "C0FFEE", place: "database 1" }],
  catalog_format: [{ format: "1" }],
  NLS_CHARACTERSET: [{ value: "AL32UTF8" }],
  "TRIM(degree)": [{ degree: "1" }],
  dba_mviews: [{ partitioned: "YES", iot_type: null, temporary: "N", external: "NO", num_rows: "4", mviews: "0" }],
  dba_tab_cols: [
    columnRow("ID", "NUMBER", { data_precision: "9", data_scale: "0" }),
    columnRow("TIME_ID", "DATE"),
    columnRow("AMOUNT", "NUMBER"),
    columnRow("ROUTE", "VARCHAR2", { char_length: "20", char_used: "B", collation: "USING_NLS_COMP" }),
  ],
  dba_part_key_columns: [{ column_name: "TIME_ID" }],
  dba_tab_partitions: [
    partition("Y2010", dateBound("2011-01-01")),
    partition("Y2011", dateBound("2012-01-01")),
    partition("LATER", "MAXVALUE"),
  ],
  "t.trigger_name": ["NEW", "OLD", "ALL"].map((role) => ({
    trigger_name: `SALES_GUARD_${role}`,
    status: "ENABLED",
    validity: "VALID",
  })),
  "SELECT guarded_objects": [{ guarded_objects: "[]" }],
  "o.data_object_id": [{ data_object_id: "501", piece: "Y2010" }],
  "AND table_name = :name  GROUP BY": [{ table_name: "SALES", grantee: "ANALYST", grantable: "NO" }],
  "SELECT object_name": (_, { owner }) =>
    owner === "SH" ? ["SALES", "TIMES"].map((name) => ({ object_name: name, object_type: "TABLE" })) : [],
  "NTILE(": [{ address: "AAAR3sAAEAAAACXAAA" }],
  "SELECT COUNT(*) AS n": [{ n: "4" }],
  TM9: [{ c0: "1200 2" }],
};

export const ROWS = [
  ["1", " 2010-05-01 00:00:00", ".5", "Web"],
  ["2", " 2010-12-31 23:59:59", "-1200.25", "it's "],
  ["3", "-0044-03-15 11:00:00", null, null],
];

function checkBinds(sql, binds) {
  const names = /^(CREATE|GRANT)/.test(sql) ? [] : new Set(sql.replace(/'[^']*'/g, "").match(/(?<=:)\w+/g));
  if ([...names].sort().join() !== Object.keys(binds).sort().join()) throw new Error(`Other binds than in ${sql}`);
}

export async function givenSite() {
  const home = await mkdtemp(join(tmpdir(), "tierline-oracle-"));
  await chmod(home, 0o755);
  onTestFinished(() => rm(home, { recursive: true }));
  const env = {
    OFFLOAD_HOME: home,
    OFFLOAD_RDBMS: "oracle://tierline@127.0.0.1:9/none",
    OFFLOAD_HTTP_PORT: String(await reservedPort()),
    OFFLOAD_ORACLE_BUCKETS: "2",
  };
  const runProbe = async () => {
    const [script] = await readdir(join(home, "probes"));
    const output = execFileSync(join(home, "probes", script), { env: {}, encoding: "utf8" });
    return output.split("\n").map((line) => ({ line }));
  };
  const site = {
    env,
    home,
    settings: loadSettings(env),
    /** They come before those of SALES. */
    answers: {},
    /** A data query's rows. */
    data: (sql) => (sql.includes("ROWID >=") ? ROWS.slice(1) : sql.includes("ROWID <") ? ROWS.slice(0, 1) : ROWS),
    /** May throw, as Oracle would. */
    onExecute: (_sql) => {},
    log: [],
    run(...args) {
      site.log.length = 0;
      return runWith(env).run(...args);
    },
    /** The statements that changed something, or would have. */
    changes: () =>
      site.log
        .filter(({ call }) => call.startsWith("execute"))
        .filter(({ sql }) => !/DBMS_LOCK|^ALTER SESSION/.test(sql)),
  };
  vi.spyOn(oracleDriver, "connect").mockImplementation(async (_, { as = "TIERLINE" } = {}) => {
    const note = (call, sql, binds = {}) => {
      if (!Array.isArray(binds)) checkBinds(sql, binds);
      site.log.push({ call, as, sql, binds });
    };
    const answer = (sql, binds = {}) => {
      const answers = [...Object.entries(site.answers), ["FROM probe_", runProbe], ...Object.entries(SALES)];
      const [, found = []] = answers.find(([word]) => sql.includes(word)) ?? [];
      return typeof found === "function" ? found(sql, binds) : found;
    };
    return {
      async rows(sql, binds) {
        note("rows", sql, binds);
        return answer(sql, binds);
      },
      async describe(sql) {
        note("describe", sql);
        return answer(sql);
      },
      async *stream(sql) {
        note("stream", sql);
        const rows = site.data(sql);
        if (rows.length > 0) yield rows;
      },
      async execute(sql, binds) {
        note("execute", sql, binds);
        return site.onExecute(sql) ?? 0;
      },
      executeMany: async (sql, rows) => note("executeMany", sql, rows),
      close: async () => {},
    };
  });
  return site;
}

export const oracleError = (code) => Object.assign(new Error(`${code}: as Oracle would say`), { code });

/** What differs from run to run. */
export const steady = (sql) =>
  sql
    .replace(/[0-9a-f]{64}/g, "<file>")
    .replace(/[0-9a-f]{28}/g, "<id>")
    .replace(/_[0-9A-F]{8}_EXT/g, "_<tag>_EXT")
    .replace(/\/\S*tierline-oracle-\w+/g, "<home>");
