// SEED chooses other statements and commands, and RUNS adds rounds of commands. The interleaving is the machine's.
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { callService } from "../../offload-cli/service-client.ts";
import { useSite } from "../offload/tiers.ts";
import { eventually, hold, start, startConnector } from "../operate/support.ts";
import { Model, shop, valuesOf } from "./model.ts";
import { createTwins } from "./twin.ts";

const SEED = Number(process.env.SEED ?? 1);
const RUNS = Number(process.env.RUNS ?? 0);

let connector;
const site = useSite(
  async (site) => {
    await site.rows(`ALTER DATABASE ${await site.value("SELECT current_database()")} SET deadlock_timeout = 100`);
    connector = await startConnector(site);
  },
  // On a busy machine, the clients' transactions overlap for longer than a command waits by default.
  { env: { OFFLOAD_LOCK_TIMEOUT_MS: "3000", OFFLOAD_NATIVE_ROWS: "0" } },
);

/** For each request since then that has built on kept changes, how many rows it has brought. */
async function sentBesideKept(since) {
  const requests = await json(await callService(site.settings, "GET", `/requests?since=${since}`));
  const verdicts = JSON.stringify(requests.map(({ verdicts }) => verdicts));
  return [...verdicts.matchAll(/kept by the connector: \d+, rows sent along: (\d+)/g)].map(([, rows]) => Number(rows));
}

/** What a DBA, or a crash, does while the clients work. Each takes a number from 0 to 99. */
function actionsOn(schema, model, marks) {
  const on = (command, ...flags) => [command, "-t", `${schema}.t`, ...flags, "-x"];
  // The connector's own fold, or a killed command's session, may have the table for a moment.
  const run = async (...args) => {
    const { code, stderr } = await site.run(...args);
    if (stderr.includes("Another Tierline command")) return run(...args);
    expect(code, `${args.join(" ")}: ${stderr}`).toBe(0);
  };
  let [year, isFull, isReclaimed] = [2011, false, false];
  const reclaim = () => on("reclaim", "--older-than-date", `${year}-01-01`);
  const rename = async (...flags) => {
    await run(...on("cutover", ...flags));
    await model.proceed();
  };
  const kill = async (args, chance) => {
    const { child, ended } = start(site, args);
    await Promise.race([ended, new Promise((resolve) => child.stdout.once("data", resolve))]);
    await sleep(chance * 5);
    child.kill("SIGKILL");
    await ended;
  };
  const actions = {
    offload: () => run(...on("offload", "--writable", "--offload-key", "day", "--older-than-date", `${year}-01-01`)),
    offloadMore() {
      year = Math.min(year + 1, 2013);
      return isFull ? actions.fold() : actions.offload();
    },
    async offloadAll() {
      isFull = true;
      await run(...on("offload", "--offload-type", "FULL"));
    },
    fold: () => run(...on("compact")),
    /** It ends only once requests have built on kept changes, and have brought later ones. */
    async keep() {
      const since = Date.now();
      while ((await sentBesideKept(since)).filter(Boolean).length < 10) {
        if ((await site.count(await marks())) < 100) await model.changeMany();
        await model.proceed();
      }
    },
    killFold: (chance) => kill(on("compact"), chance),
    async killConnector() {
      model.outages++;
      connector.child.kill("SIGKILL");
      await connector.ended;
      connector = await startConnector(site);
      await model.settle();
      model.outages++;
    },
    async reclaim() {
      isReclaimed = true;
      await rename();
      await run(...reclaim());
    },
    async killReclaim(chance) {
      await rename();
      await kill(reclaim(), chance * 3);
      await actions.reclaim();
    },
    async undoCutover() {
      if (!isReclaimed) await rename();
      model.hidesRows = isReclaimed;
      await model.settle();
      await rename("--undo");
      if (isReclaimed) await rename();
      model.hidesRows = false;
    },
    validate: () => run("validate", "-t", `${schema}.t`),
  };
  return actions;
}

describe("concurrent clients never see a difference from the untouched twin", () => {
  test.each([
    [
      "plain",
      false,
      "keep fold offloadMore keep killFold reclaim keep fold undoCutover offloadAll keep killConnector fold killReclaim",
    ],
    ["partitioned", true, "offloadAll keep fold keep killFold reclaim keep fold"],
  ])(
    "in a %s table",
    async (schema, partitioned, script) => {
      const twins = await createTwins(site, schema, shop(partitioned));
      const model = new Model(site, schema, SEED);
      const actions = actionsOn(schema, model, () => twins.helper("written"));
      const names = Object.keys(actions).filter((name) => name !== "offload");
      const more = fc.sample(fc.constantFrom(...names), { seed: SEED, numRuns: RUNS * names.length });
      const chances = valuesOf(fc.nat(99), SEED);
      await actions.offload();
      model.start();
      try {
        // With RUNS, the chosen actions come first, so that they also meet the table before it is reclaimed.
        for (const name of [...more, ...script.split(" ")]) {
          await model.proceed();
          await actions[name](chances.next().value);
        }
        await model.proceed();
      } finally {
        await model.stop();
      }
      expect(Math.min(model.counts.reads, model.counts.refusals)).toBeGreaterThan(0);
      await twins.write("SELECT * FROM @.t");
      for (const name of ["validate", "fold", "validate"]) await actions[name]();
      await site.recall(`${schema}.t`);
      await twins.write("SELECT * FROM @.t");
    },
    300_000 * (1 + RUNS),
  );
});

test.each(["committed", "open"])("a second write to a row while it is folded is not lost: %s", async (second) => {
  const schema = `second_${second}`;
  const { write, read, helper } = await createTwins(site, schema, shop(false));
  await site.offload(`${schema}.t`, "--writable");
  await write("UPDATE @.t SET amount = 1 WHERE id = 7; INSERT INTO @.t VALUES (9000, '2013-01-01', NULL, 1, 1)");
  // The fold has read the row and written its files by the time that it waits for this lock.
  const blocker = await hold(site, `; SELECT FROM tierline.tables WHERE schema_name = '${schema}' FOR SHARE`);
  const reader = await hold(site, "ISOLATION LEVEL REPEATABLE READ; SELECT");
  const fold = site.tierline("compact", "-t", `${schema}.t`, "-x");
  const waiting =
    "pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid' AND query LIKE '%SET version%'";
  await eventually(async () => expect(await site.count(waiting)).toBe(1));
  const writer = await hold(site, "");
  await write("UPDATE @.t SET amount = 2 WHERE id IN (7, 9000)", writer);
  if (second === "committed") await writer.rows("COMMIT");
  await read(undefined, reader);
  await blocker.rows("COMMIT");
  await fold;
  for (const session of [reader, writer, site]) await read(undefined, session);
  for (const session of [reader, writer]) await session.rows("COMMIT");
  await read();
  expect(await site.contents(await helper("marks"))).toEqual(["(7)", "(9000)"]);
});
