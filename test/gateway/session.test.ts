import { once } from "node:events";
import { connect } from "node:net";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { int32, STARTUP_CODES } from "../../connector/wire/messages.ts";
import { bind, close, execute, parse, query, SYNC } from "../../connector/wire/requests.ts";
import { BadSwitch } from "../../rewrite/plan/switches.ts";
import { createSite } from "../support/site.ts";
import { openGateway, SCHEMA, testRewriter } from "./proxy.ts";
import { openWire } from "./wire.ts";

const READ = "SELECT route FROM hybrid LIMIT 1";
const HIDDEN = query("SELECT string_agg(name, ',') FROM pg_prepared_statements WHERE name LIKE 'tierline%'");
const extended = (sql) => [parse("", sql), bind("", ""), execute("")];
const again = (name) => [bind("", name), execute(""), SYNC];

let site;
beforeAll(async () => {
  site = await createSite();
  await site.rows(SCHEMA);
});
afterAll(() => site.close());

/** Gives a function from messages to the rows and errors that they bring. */
async function talk(rewriter = testRewriter({ failingProbes: true }), monitor = undefined) {
  const wire = await openWire(await openGateway(site, rewriter, {}, monitor));
  return async (...messages) => (await wire.exchange(messages.flat())).filter((reply) => /^[DEN] /.test(reply));
}

async function cancel(client) {
  const packet = [16, STARTUP_CODES.cancel, client.processID, client.secretKey].map(int32);
  await once(connect(client.port, client.host).end(Buffer.concat(packet)).resume(), "close");
}

test("a replacement is prepared once for each text, and closed with its statement", async () => {
  const say = await talk();
  expect(await say(parse("a", READ), again("a"), again("a"), HIDDEN)).toEqual([
    "D rewrite",
    "D rewrite",
    "D tierline: 1",
  ]);
  expect(await say(query("SET search_path = two"), again("a"), HIDDEN)).toEqual(["D rewrite", "D tierline: 2"]);
  expect(await say(close("S", "a"), HIDDEN)).toEqual(["D "]);
});

test("a statement that SQL has deallocated stays gone, and takes its replacement with it", async () => {
  const say = await talk();
  await say(parse("a", READ), parse("b", READ), again("a"), again("b"));
  expect(await say(query("DEALLOCATE a; PREPARE a AS SELECT 5"), again("a"), again("b"), HIDDEN)).toEqual([
    "D 5",
    "D rewrite",
    "D tierline: 2",
  ]);
  expect(await say(query("DISCARD ALL"), again("b"))).toEqual(['E 26000 prepared statement "b" does not exist']);
  expect(await say(parse("b", READ), again("b"))).toEqual(["D rewrite"]);
});

test("a statement that a function has replaced is not taken for the old one", async () => {
  const say = await talk();
  const swap = "DEALLOCATE a; PREPARE a AS SELECT 'swapped';";
  await say(query(`CREATE FUNCTION pg_temp.swap() RETURNS void LANGUAGE plpgsql AS $$ BEGIN ${swap} END $$`));
  expect(await say(parse("a", READ), again("a"))).toEqual(["D rewrite"]);
  expect(await say(extended("SELECT pg_temp.swap()"), again("a"), again("a"))).toEqual([
    "D ",
    "D swapped",
    "D swapped",
  ]);
});

test("a prepared statement whose result has changed type fails as it does directly", async () => {
  const say = await talk();
  await say(
    query("CREATE SCHEMA three; CREATE TABLE three.items (id text); CREATE VIEW three.hybrid AS TABLE three.items"),
  );
  await say(parse("a", "SELECT id FROM hybrid"), again("a"), query("SET search_path = three"));
  expect(await say(again("a"))).toEqual(["E 0A000 cached plan must not change result type"]);
});

test("Parse takes no snapshot of the gateway's, and the rewriter is given the resolved types", async () => {
  const rewriter = testRewriter();
  const say = await talk(rewriter);
  const isolate = query("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE");
  expect(await say(query("BEGIN"), extended("LOCK hybrid"), SYNC, isolate, query("COMMIT"))).toEqual([]);
  const sql = "SELECT route FROM hybrid WHERE id = $1";
  expect(await say(parse("", sql), bind("", "", ["1"]), execute(""))).toEqual(["D rewrite"]);
  expect(rewriter.asked.at(-1)).toEqual({ sql, parameterTypes: [23] });
});

test("in a pipeline, failing probes neither commit nor undo the statements before them", async () => {
  const say = await talk();
  const [insert, count] = [extended("INSERT INTO notes VALUES (1)"), query("SELECT count(*) FROM notes")];
  expect(await say(insert, extended(READ), extended("SELECT 1 / 0"), SYNC, count)).toEqual([
    "D rewrite",
    "E 22012 division by zero",
    "D 0",
  ]);
  expect(await say(insert, extended(READ), SYNC, count)).toEqual(["D rewrite", "D 1"]);
});

test.each(["client_encoding = LATIN1", "standard_conforming_strings = off"])(
  "nothing is rewritten under %s",
  async (setting) => {
    const say = await talk();
    expect(await say(extended(`SET ${setting}`), extended(READ), SYNC, query(READ))).toEqual([
      "D written",
      "D written",
    ]);
    expect(await say(query("RESET ALL"), query(READ))).toEqual(["D rewrite"]);
  },
);

test("a syntax error that only the server sees keeps an earlier COMMIT from running", async () => {
  const say = await talk();
  const script = `BEGIN; CREATE TABLE kept (); COMMIT; ${READ}`;
  // Numbers with underscores came with PostgreSQL 16.
  const replies = await say(query(`${script}; SELECT 1_000`));
  expect(await site.value("SELECT to_regclass('one.kept') IS NULL")).toBe(replies[0].startsWith("E 42601") ? "t" : "f");
  expect(await say(query(`DROP TABLE IF EXISTS kept; ${script}`))).toContain("D rewrite");
});

test("a transaction statement behind EXECUTE finds the transaction that it would find directly", async () => {
  const say = await talk();
  const replies = await say(parse("finish", "COMMIT"), SYNC, query(`SELECT 1; ${READ}; EXECUTE finish`));
  expect(replies).toEqual(["D 1", "D written", "N 25P01 there is no transaction in progress"]);
});

test("an error in rewritten text has no position", async () => {
  const say = await talk({
    mayRewrite: (sql) => sql.includes("hybrid"),
    rewrite: async () => ({ sql: "SELECT nil", parameterTypes: [] }),
  });
  const error = 'E 42703 column "nil" does not exist';
  expect(await say(query(READ), extended(READ))).toEqual([error, error]);
});

test("a bad switch fails its statement, in its place", async () => {
  const rewrite = () => Promise.reject(new BadSwitch("no such"));
  const say = await talk({ mayRewrite: (sql) => sql.includes("hybrid"), rewrite });
  expect(await say(query(`SELECT 1; ${READ}`), query("BEGIN"), extended(READ), SYNC, query("SELECT 1"))).toEqual([
    "D 1",
    "E 22023 no such",
    "E 22023 no such",
    expect.stringContaining("E 25P02"),
  ]);
});

test("a statement runs as written if its rewriter throws, or if it is past the size limit", async () => {
  const log = vi.fn();
  const broken = await talk(
    { mayRewrite: (sql) => sql === READ, rewrite: () => Promise.reject(new Error("bug")) },
    { log },
  );
  expect(await broken(query(READ))).toEqual(["D written"]);
  expect(log).toHaveBeenCalledWith("error", "rewrite failed", { caller: expect.any(String) });
  const say = await talk();
  const large = READ.padEnd(2 ** 20);
  expect(await say(query(large), extended(READ), SYNC, extended(large))).toEqual([
    "D written",
    "D rewrite",
    "D written",
  ]);
});

test.each([
  ["the server runs it", () => ({ sql: "SELECT pg_sleep(30)" })],
  ["the server runs the rewriter's query", (session) => session.query("SELECT pg_sleep(30)").then(() => undefined)],
  ["the rewriter thinks", (_session, canceled) => canceled],
])("a statement is canceled while %s", async (moment, rewrite) => {
  let [canceled, started] = [undefined, false];
  const url = await openGateway(site, {
    mayRewrite: (sql) => sql.includes("hybrid"),
    async rewrite(statement, session) {
      started = true;
      const answer = await rewrite(
        session,
        new Promise((resolve) => {
          canceled = resolve;
        }),
      );
      return answer && { ...statement, ...answer };
    },
  });
  const { client, rows, value } = await site.connect(url);
  const sleeping = `SELECT count(*) FROM pg_stat_activity WHERE pid = ${client.processID} AND wait_event = 'PgSleep'`;
  for (const [before, sql, values] of [
    ["", READ],
    ["", `INSERT INTO notes VALUES (9); ${READ}`],
    ["BEGIN", `${READ} OFFSET $1`, [0]],
  ]) {
    await rows(before);
    started = false;
    const outcome = rows(sql, values).catch((error) => error.code);
    await expect
      .poll(async () => started && (moment.endsWith("thinks") || (await site.value(sleeping)) === "1"))
      .toBe(true);
    await cancel(client);
    canceled();
    expect(await outcome).toBe("57014");
    expect(await value("SELECT count(*) FROM notes WHERE id = 9").catch((error) => error.code)).toBe(
      before ? "25P02" : "0",
    );
  }
});

test("a Bind that is canceled while it waits for a lock fails once", async () => {
  const { client, exchange } = await openWire(await openGateway(site, testRewriter()));
  await exchange([parse("a", READ)]);
  await site.rows("BEGIN; LOCK one.hybrid");
  const replies = exchange(again("a"));
  await expect.poll(() => site.value(`SELECT cardinality(pg_blocking_pids(${client.processID}))`)).toBe("1");
  await cancel(client);
  expect(await replies).toEqual(["E 57014 canceling statement due to user request", "Z I", "Z I"]);
  await site.rows("ROLLBACK");
});

test("where the caller may not use PL/pgSQL, a read in the middle of a pipeline runs as written", async () => {
  await site.rows("REVOKE USAGE ON LANGUAGE plpgsql FROM PUBLIC");
  const say = await talk();
  expect(await say(query("SET ROLE pg_read_all_data"), extended(READ), extended(READ))).toEqual([
    "D rewrite",
    "D written",
  ]);
});
