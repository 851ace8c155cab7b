import { expect, test } from "vitest";
import { writableTwins } from "../fold/tables.ts";
import { useSite } from "../offload/tiers.ts";
import { eventually } from "../operate/support.ts";
import { gatewayUrl } from "../rewrites/gateway.ts";
import { serve } from "../support/service.ts";

const site = useSite(serve);

test("reclaim --shrink returns the room of deleted rows, and the table goes on recording changes", async ({ skip }) => {
  const table = `CREATE TABLE @.t (id int PRIMARY KEY, note text); INSERT INTO @.t SELECT i, repeat('x', 400) FROM generate_series(1, 5000) i`;
  const t = await writableTwins(site, "wide", table, "--offload-key", "id");
  const flags = ["--less-than-value", "4501", "--shrink"];
  expect(await site.refused("reclaim", "-t", t.table, ...flags, "-x")).toContain("CREATE EXTENSION pg_repack");
  if ((await site.count("pg_available_extensions WHERE name = 'pg_repack'")) === 0) skip("pg_repack is not installed");
  await site.rows("CREATE EXTENSION pg_repack");
  const [operator, url] = [await site.user(), site.env.OFFLOAD_RDBMS];
  await site.rows(
    `GRANT ${await site.value("SELECT current_user")} TO ${operator.name}; REVOKE CREATE ON SCHEMA repack FROM CURRENT_USER`,
  );
  site.env.OFFLOAD_RDBMS = operator.url;
  expect(await site.refused("reclaim", "-t", t.table, ...flags, "-x")).toContain("this role may not run");
  site.env.OFFLOAD_RDBMS = url;
  const bytes = async () => Number(await site.value("SELECT pg_total_relation_size(source) FROM tierline.tables"));
  const before = await bytes();
  await t.command("reclaim", ...flags.slice(0, 2));
  // pg_repack waits for the transactions that are older than its trigger, and the reader's begins meanwhile.
  const [blocker, reader] = [await site.connect(), await site.connect()];
  const statements = [
    "SELECT id FROM wide.t WHERE id = 4600",
    "UPDATE wide.t SET note = note WHERE id = 4600",
    "DELETE FROM wide.t WHERE id > 6000",
  ];
  // Each client's statement has been translated before.
  const clients = await Promise.all(statements.map(() => site.connect(gatewayUrl(site))));
  for (const [index, client] of clients.entries()) await client.rows(statements[index]);
  await blocker.rows("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT");
  const shrinking = t.command("reclaim", ...flags);
  await eventually(async () =>
    expect(await site.count("pg_tables WHERE tablename ~ '^table_' AND schemaname = 'repack'")).toBe(1),
  );
  for (const session of [reader, ...clients]) await session.rows("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT");
  await blocker.rows("COMMIT");
  expect(await shrinking).toMatch(/Returned to the file system: [12](\.\d+)? MB of wide\.t/);
  await expect(reader.rows("SELECT count(*) FROM wide.t")).rejects.toMatchObject({ code: "40001" });
  for (const [index, client] of clients.entries())
    await expect(client.rows(statements[index]), statements[index]).rejects.toMatchObject({ code: "40001" });
  for (const session of [reader, ...clients]) await session.rows("ROLLBACK");
  for (const client of clients) expect(await client.rows(statements[0])).toEqual([["4600"]]);
  expect(await bytes()).toBeLessThan(before / 5);
  expect(await t.command("reclaim", ...flags)).toContain("Nothing to do");
  expect((await t.status()).swamped).toBe(false);
  await t.write("DELETE FROM @.t WHERE id = 5000");
  await t.read("SELECT count(*), sum(id) FROM @.t");
  await site.validate(t.table);
});
