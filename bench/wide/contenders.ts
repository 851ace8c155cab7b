import { deepStrictEqual, ok } from "node:assert";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type pg from "pg";
import { postgresProgram } from "../../offload-cli/demo/cluster.ts";
import { formatCount } from "../../report/figures.ts";
import { askPostgres, type Rows } from "../lab/answers.ts";
import type { Contender } from "../lab/harness.ts";
import type { Lab } from "../lab/lab.ts";

export const outputOf = async (program: string, ...args: string[]): Promise<string> =>
  (await promisify(execFile)(program, args)).stdout;

/** Each statement commits on its own. Rows come as CSV. */
export const psql = (lab: Lab, ...statements: string[]): Promise<string> =>
  outputOf(
    postgresProgram("psql"),
    ...["-X", "--csv", "-v", "ON_ERROR_STOP=1", lab.url],
    ...statements.flatMap((statement) => ["-c", statement]),
  );

/** A program that must print this, among other things. */
export const printing = (expected: string, run: () => Promise<string>): Contender => ({
  async run() {
    const output = await run();
    ok(output.includes(expected), `"${expected}" is not in: ${output}`);
  },
});

export const offloading = (lab: Lab, table: string, rows: number, ...flags: string[]): Contender =>
  printing(` ${formatCount(rows, "row")} copied and verified`, () =>
    lab.tierline("offload", "-t", table, ...flags, "-x"),
  );

export const copyingOut = (lab: Lab, query: string, rows: number, file: string): Contender =>
  printing(`COPY ${rows}\n`, () => psql(lab, `\\copy (${query}) TO '${file}' CSV HEADER`));

export const answering = (session: pg.Client, sql: string, expected: Rows): Contender => ({
  run: async () => deepStrictEqual(await askPostgres(session)(sql), expected),
});
