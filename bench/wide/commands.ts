import { strictEqual } from "node:assert";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { quoteText } from "../../rewrite/quote.ts";
import { ofOneRun, timeAlone, timeBeside } from "../lab/findings.ts";
import { type Contender, type Measure, race } from "../lab/harness.ts";
import type { Lab } from "../lab/lab.ts";
import { printing, psql } from "./contenders.ts";
import { checksumSql, dayOf, Events, totalsByKindSql } from "./events.ts";

const DAYS = 20;
const ROWS_PER_DAY = 10_000;

/** No backend can compute this for PostgreSQL, so every row must reach it. */
const everyRowSql = (from: string) => `SELECT count(*), sum(hashtext(note) + id) FROM ${from}`;

function converting({ file, coldRows }: Events, folder: string): Contender {
  return {
    async run() {
      const instance = await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false" });
      const connection = await instance.connect();
      const copy = `COPY (FROM ${quoteText(file)}) TO ${quoteText(join(folder, "events.parquet"))} (COMPRESSION zstd)`;
      strictEqual((await connection.run(copy)).rowsChanged, coldRows);
      connection.closeSync();
      instance.closeSync();
    },
  };
}

/** The same query by psql on the plain table, and by `tierline query` on the hybrid view. */
async function querying(lab: Lab, sqlOn: (from: string) => string, ...flags: string[]) {
  const plain = () => psql(lab, sqlOn("plain.events"));
  const expected = await plain();
  const hybrid = () => lab.tierline("query", "--format", "csv", ...flags, sqlOn("sh_h.events"));
  return { plain: printing(expected, plain), hybrid: printing(expected, hybrid) };
}

/** A round, after one to warm up, takes a table through its whole life. Every command is a process, and so is every peer but DuckDB. */
export const commands: Measure = async (lab) => {
  const events = await Events.load(lab, DAYS, ROWS_PER_DAY);
  const { coldDays, coldRows } = events;
  lab.env.OFFLOAD_RETENTION_DAYS = "0";
  await lab.connector();
  const [totals, everyRow] = [await querying(lab, totalsByKindSql), await querying(lab, everyRowSql, "--preprocessor")];
  const coldChecksum = checksumSql(`plain.events WHERE day < '${dayOf(coldDays)}'`);
  let presented = 0;
  const ms = await race(1, {
    copyOut: events.copyOut(coldDays - 1),
    offload: events.offload(0, coldDays - 1),
    nightly: events.offload(coldDays - 1, coldDays),
    idle: events.idleOffload(),
    compact: printing("Merge", () => events.run("compact")),
    clean: printing("Remove", () => lab.tierline("clean", "-x")),
    checksum: printing(`${coldRows},`, () => psql(lab, coldChecksum)),
    validate: events.validate(),
    reclaim: events.reclaim(),
    status: printing(`"reclaimedRows": ${coldRows}`, () => lab.tierline("status", "--format", "json")),
    plainTotals: totals.plain,
    totals: totals.hybrid,
    report: printing("sh_h.events", () => lab.tierline("report")),
    plainEveryRow: everyRow.plain,
    everyRow: everyRow.hybrid,
    schemaSync: {
      prepare: () => psql(lab, "ALTER TABLE sh.events ADD added int"),
      ...printing("added", () => events.run("schema-sync")),
    },
    drop: { ...events.dropPartitions(), prepare: events.copyOut().run },
    copyIn: events.copyIn(),
    recall: events.recall(),
    convert: {
      ...converting(events, await lab.folder()),
      prepare: () => psql(lab, "ALTER TABLE sh.events DROP added"),
    },
    present: { run: () => lab.tierline("present", "-t", `files.events_${++presented}`, "--from", events.file, "-x") },
  });
  await events.checkAlike();
  const presentedTotals = await psql(lab, totalsByKindSql(`files_h.events_${presented}`));
  strictEqual(presentedTotals, await psql(lab, totalsByKindSql(`plain.events WHERE day < '${dayOf(coldDays)}'`)));
  return [
    timeBeside("Time of a small offload", ms.offload, "COPY TO a file", ms.copyOut),
    timeAlone("Time of an offload of one more day", ms.nightly),
    timeAlone("Time of an offload with nothing to do", ms.idle),
    timeBeside("Time of validate", ms.validate, "a checksum in SQL", ms.checksum),
    timeBeside("Time of reclaim", ms.reclaim, "DROP TABLE, unverified", ms.drop),
    timeBeside("Time of recall", ms.recall, "CREATE TABLE and COPY FROM", ms.copyIn),
    timeBeside("Time of present, a CSV file", ms.present, "DuckDB, loaded, to Parquet", ms.convert),
    timeBeside("Time of query, an aggregate", ms.totals, "psql on all rows", ms.plainTotals),
    timeBeside("Time of query --preprocessor, every row", ms.everyRow, "psql on all rows", ms.plainEveryRow),
    timeAlone("Time of status", ms.status),
    timeAlone("Time of report", ms.report),
    timeAlone("Time of compact", ms.compact),
    timeAlone("Time of clean", ms.clean),
    timeAlone("Time of schema-sync, a new column", ms.schemaSync),
  ].map(ofOneRun);
};
