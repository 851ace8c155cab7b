import { ok } from "node:assert";
import { formatCount } from "../../report/figures.ts";
import { ofOneRun, timeBeside } from "../lab/findings.ts";
import { type Finding, type Measure, race } from "../lab/harness.ts";
import type { Lab } from "../lab/lab.ts";
import { printing, psql } from "./contenders.ts";

/** Ten times this many rows outgrow DuckDB's memory, and spill. */
const FEW_ROWS = 400_000;

const NARROW = "n::bigint AS id, lpad(n::text, 32, 'x') AS code, repeat((n % 99991)::text, 12) AS note";
const LONG_VALUES = "repeat(md5(n::text), 16000) AS body";
const MANY_COLUMNS = Array.from(
  { length: 250 },
  (_, index) => `n * ${index} % 100003 AS number_${index}, 'v' || (n + ${index}) % 977 AS text_${index}`,
).join(", ");

async function offloadOf(lab: Lab, rows: number, columns: string): Promise<{ ms: number; megabytes: number }> {
  const table = `public.rows_${rows}`;
  await psql(
    lab,
    "SET default_toast_compression = lz4",
    `CREATE UNLOGGED TABLE ${table} AS
       SELECT DATE '2020-01-01' + (n * 300.0 / ${rows})::int AS day, ${columns} FROM generate_series(1, ${rows}) n`,
    `VACUUM ${table}`,
  );
  let output = "";
  const { offload: ms } = await race(0, {
    offload: printing(` ${formatCount(rows, "row")} copied and verified`, async () => {
      output = await lab.tierline("offload", "-t", table, "--offload-key", "day", "-x");
      return output;
    }),
  });
  const megabytes = Number(/^VmHWM:\s*(\d+)/m.exec(output)?.[1]) / 1024;
  ok(megabytes > 0);
  return { ms, megabytes };
}

const memory = (shape: string, { megabytes }: { megabytes: number }): Finding => ({
  name: `Offload memory, ${shape}`,
  figures: "peak resident size",
  value: megabytes,
  unit: " MB",
  target: { atMost: 1000 },
});

export const offloadScale: Measure = async (lab) => {
  lab.env.NODE_OPTIONS = `--import=${new URL("print-peak.js", import.meta.url)}`;
  const [few, many] = [await offloadOf(lab, FEW_ROWS, NARROW), await offloadOf(lab, FEW_ROWS * 10, NARROW)];
  const growth = timeBeside("Time of an offload of ten times the rows", many.ms, formatCount(FEW_ROWS, "row"), few.ms);
  return [
    ofOneRun({ ...growth, target: { atMost: 11 } }),
    memory(formatCount(FEW_ROWS * 10, "row"), many),
    memory("1,000 values of 512 kB", await offloadOf(lab, 1000, LONG_VALUES)),
    memory("20,000 rows of 501 columns", await offloadOf(lab, 20_000, MANY_COLUMNS)),
  ];
};
