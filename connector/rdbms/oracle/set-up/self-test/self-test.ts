import { type Check, check, type SelfTestTools } from "../../../checks.ts";
import { claim, listTables, type RuleMode, recordSelfTest } from "../../catalog/catalog.ts";
import { drop, publish } from "../../hybrid/actions.ts";
import { currentManifest } from "../../hybrid/changes.ts";
import type { Database } from "../../session/database.ts";
import { parseTable } from "../../session/names.ts";
import { CHANGE_PROBES, checkOlderTransactions } from "./changes.ts";
import { BOUNDARY, Lab } from "./lab.ts";
import { PROCESS_PROBES } from "./process.ts";
import { QUERY_PROBES, tryRules } from "./queries.ts";

/** Removes the scratch objects without a recall, because recall may be the very thing that failed. */
async function clear(lab: Lab): Promise<void> {
  await drop(lab.db, parseTable(lab.source));
  await lab.drop();
}

async function* probe(lab: Lab, found: { rules: RuleMode }): AsyncGenerator<Check, void> {
  const command = (name: string, ...more: string[]) => lab.tools.tierline(name, "-t", lab.source, ...more, "-x");
  for (const [subject, look] of Object.entries(PROCESS_PROBES)) yield await check(subject, () => look(lab));
  const offload = await check("Offload", async () => {
    await lab.create();
    await command("offload", "--offload-key", "day", "--older-than-date", BOUNDARY);
    return "a scratch table is copied, verified and published";
  });
  yield offload;
  if (offload.outcome === "failed") return;
  for (const [subject, look] of Object.entries(QUERY_PROBES)) yield await check(subject, () => look(lab));
  yield await check("Rewrite rules", async () => {
    found.rules = (await tryRules(lab)) ? "general" : "absent";
    if (found.rules === "general") return "Oracle aggregates the connector's groups again, and answers are right";
    return { warning: "Oracle used none, so none is declared, and aggregates read every cold row" };
  });
  for (const [subject, look] of Object.entries(CHANGE_PROBES)) yield await check(subject, () => look(lab));
  yield await check("Reclaim and recall", async () => {
    await command("reclaim");
    await lab.compareAll(lab.view);
    await checkOlderTransactions(lab, () => command("recall"));
    await lab.compareAll(lab.source);
    return "every value came back as it was, and no older transaction misses any";
  });
}

/** Runs the real commands on a scratch table. Then it enables every table's rules or, after a failure, disables them. */
export async function* selfTest(db: Database, tools: SelfTestTools): AsyncGenerator<Check, void> {
  const lab = new Lab(db, tools);
  const found: { rules: RuleMode } = { rules: "disabled" };
  let passed = true;
  await claim(db, parseTable(lab.twin));
  await clear(lab);
  try {
    for await (const one of probe(lab, found)) {
      passed &&= one.outcome !== "failed";
      yield one;
    }
  } finally {
    await clear(lab);
  }
  await recordSelfTest(db, passed ? found.rules : "disabled");
  yield await check("Rules of offloaded tables", async () => {
    for (const { table, version } of await listTables(db)) {
      if (!version) continue;
      await claim(db, table);
      await publish(db, await currentManifest(db, table));
    }
    return passed
      ? "they are up to date, and reclaim is allowed"
      : { warning: "they are disabled, and reclaim refuses" };
  });
}
