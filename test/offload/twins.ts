import { expect } from "vitest";
import { gatewayUrl, viewsNoticed } from "../rewrites/gateway.ts";

export const COLD = ["--offload-key", "d", "--older-than-date", "2020-01-01"];

/**
 * `<schema>.t`, whose rows before 2020 are reclaimed, and an untouched twin that gets the same changes. In SQL, `@`
 * stands for the schema. `reader` is the session that makes and reads them.
 */
export async function twins(site, schema, setup, { cold = COLD, parallel = true, reader = site } = {}) {
  const [table, twin] = [`${schema}.t`, `${schema}_twin`];
  const run = (sql) => reader.rows(sql.replaceAll("@", schema));
  const both = (sql) => reader.rows([schema, twin].map((name) => sql.replaceAll("@", name)).join(";"));
  await both(`CREATE SCHEMA @; ${setup}`);
  await site.offload(table, ...cold);
  await site.reclaim(table);
  if (parallel) await site.tierline("present", "-t", table, "--preprocessor", "--num-buckets", "1", "-x");
  await viewsNoticed();
  const gateway = await site.connect(gatewayUrl(site, reader.url));
  const routes = [
    [reader, `${schema}_h.t`],
    [gateway, `${schema}_h.t`],
    ...(parallel ? [[reader, `${schema}_h.t_parallel`]] : []),
  ];
  const sync = (...flags) => site.tierline("schema-sync", "-t", table, ...flags, "-x");
  /** Each route's answer, with the twin's name for its schema. The filter makes the gateway rewrite it. */
  const answers = async (list) => {
    const read = async (session, from) => {
      const rows = await session.rows(`SELECT d, ${list} FROM ${from} WHERE extract(year FROM d) > 0 ORDER BY 1`);
      return JSON.stringify(rows).replaceAll(twin, schema);
    };
    return { expected: await read(reader, `${twin}.t`), read };
  };
  return {
    table,
    run,
    both,
    sync,
    async same(list = "*") {
      const { expected, read } = await answers(list);
      for (const [session, from] of routes) expect(await read(session, from), from).toBe(expected);
    },
    async unreadable(message) {
      for (const [session, from] of routes) {
        await expect(session.rows(`SELECT * FROM ${from} WHERE extract(year FROM d) > 0`), from).rejects.toThrow(
          message,
        );
      }
    },
    async recalled(list = "*") {
      await site.validate(table);
      await site.recall(table);
      const { expected, read } = await answers(list);
      expect(await read(reader, table)).toBe(expected);
    },
  };
}
