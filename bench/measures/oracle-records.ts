import { strictEqual } from "node:assert";
import { recordLayout } from "../../connector/rdbms/oracle/codec/fields.ts";
import { oracleFormat } from "../../connector/rdbms/oracle/codec/format.ts";
import { COPY_BINARY } from "../../connector/rdbms/postgres/codec/copy-binary.ts";
import { type Batch, MAX_BATCH_ROWS } from "../../connector/rows/batch.ts";
import { ByteSink } from "../../connector/rows/byte-sink.ts";
import { encodeBatches } from "../../connector/rows/encode.ts";
import type { RowFormat } from "../../connector/rows/format.ts";
import { batchOf } from "../../connector/rows/text/text-rows.ts";
import { declare } from "../../rewrite/oracle/column-types.ts";
import { DATE, INTEGER, type SqlType, TIMESTAMP } from "../../rewrite/types.ts";
import { type Measure, race, versus } from "../lab/harness.ts";

/** These many batches of real rows are encoded over and over, so that neither side waits for a backend. */
const SAMPLE_BATCHES = 100;

const MONEY: SqlType = { kind: "decimal", precision: 10, scale: 2 };

/** Each RDBMS's own way of storing sales: Oracle's DATE has a time of day. */
const salesColumns = (day: SqlType) =>
  Object.entries({
    prod_id: INTEGER,
    cust_id: INTEGER,
    time_id: day,
    channel_id: INTEGER,
    promo_id: INTEGER,
    quantity_sold: MONEY,
    amount_sold: MONEY,
  }).map(([name, type]) => ({ name, type, declared: type === day ? "DATE" : declare(type) }));

async function encode(format: RowFormat, batches: readonly Batch[], onPiece?: (piece: Buffer) => void): Promise<void> {
  const sink = new ByteSink();
  for await (const piece of encodeBatches(format, [], batches, sink)) {
    onPiece?.(piece);
    sink.giveBack(piece);
  }
}

export const oracleRecords: Measure = async (lab) => {
  await lab.loadSales();
  const [postgres, oracle] = [salesColumns(DATE), salesColumns(TIMESTAMP)];
  const text = `SELECT ${postgres.map(({ name }) => name)} FROM sh.sales LIMIT ${SAMPLE_BATCHES * MAX_BATCH_ROWS}`;
  const { rows } = await (await lab.connect()).query<string[]>({ text, rowMode: "array" });
  const batchesOf = (columns: typeof oracle) => {
    const types = columns.map(({ type }) => type);
    const sample = Array.from({ length: Math.ceil(rows.length / MAX_BATCH_ROWS) }, (_, at) =>
      batchOf(types, rows.slice(at * MAX_BATCH_ROWS, (at + 1) * MAX_BATCH_ROWS)),
    );
    return Array.from({ length: Math.ceil(lab.rows / rows.length) }, () => sample).flat();
  };
  const [forPostgres, forOracle] = [batchesOf(postgres), batchesOf(oracle)];
  const format = oracleFormat(oracle, oracle, false);

  const { digits } = recordLayout(oracle, false);
  let records = 0;
  await encode(format, forOracle, (piece) => {
    for (let at = 0; at < piece.length; records++) at += digits + Number(piece.toString("latin1", at, at + digits));
  });
  strictEqual(records, Math.ceil(lab.rows / rows.length) * rows.length);

  const ms = await race(lab.rounds, {
    postgres: { run: () => encode(COPY_BINARY, forPostgres) },
    oracle: { run: () => encode(format, forOracle) },
  });
  return [
    {
      name: "Speed of encoding Oracle's records",
      figures: versus(ms.oracle, "PostgreSQL's binary ones", ms.postgres),
      value: ms.postgres / ms.oracle,
      unit: "x",
      target: { atLeast: 0.5 },
    },
  ];
};
