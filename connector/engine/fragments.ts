// A fragment is the cold side of a rewritten statement. Any role can write one, so nothing in it is trusted: it may read
// only the tables that it holds permits for, and only compute on their rows.

import { createHash } from "node:crypto";
import { z } from "zod";
import { failRequest } from "../errors.ts";
import { secretsMatch } from "../secret.ts";
import type { Engine } from "./engine.ts";
import { type ColdStatement, coldStatement } from "./statement.ts";

const HEADER = z.strictObject({
  tickets: z.array(z.string().nullable()).max(1000),
  timeZone: z.string().max(200),
  off: z.array(z.string()).max(100),
  divided: z.string().optional(),
});

interface Fragment extends ColdStatement {
  /** The alias of the relation that buckets may divide. */
  readonly divided: string | undefined;
}

/** A request's first line holds its permits, which no profile needs. */
export const withoutHeader = (request: string): string => request.slice(request.indexOf("\n") + 1);

const permissionDenied = (cause: string) => Object.assign(new Error(`permission denied: ${cause}`), { code: "42501" });

/** The same digest as the table's cold view works out. */
function proofOf(key: string, version: string, reader: string): string {
  const digest = (text: string) =>
    createHash("sha256")
      .update(key + text)
      .digest("hex");
  return digest(digest(version + reader));
}

async function isGenuine(
  engine: Engine,
  [version = "", proof = ""]: readonly string[],
  reader: string,
): Promise<boolean> {
  const matches = async (fresh: boolean) =>
    secretsMatch(proof, proofOf(await engine.catalog.permitKey(fresh), version, reader));
  return (await matches(false)) || matches(true);
}

/** `reader` names the statement that the permits must be for. Without it, the caller has shown the connector's secret. */
export async function readFragment(engine: Engine, request: string, reader: string | undefined): Promise<Fragment> {
  const end = request.indexOf("\n");
  const { data } = HEADER.safeParse(
    await Promise.resolve(request.slice(0, end))
      .then(JSON.parse)
      .catch(() => undefined),
  );
  if (!data) failRequest("the fragment has no valid header");
  if (data.tickets.length === 0) throw permissionDenied("the fragment holds no permit");
  const versions = new Map<string, string>();
  for (const permit of data.tickets) {
    if (permit === null) {
      throw Object.assign(
        new Error("could not serialize access: rows moved between tiers as this statement began; retry it"),
        { code: "40001" },
      );
    }
    const parts = permit.split(":");
    if (reader !== undefined && !(await isGenuine(engine, parts, reader)))
      throw permissionDenied("the fragment's permit is not for this statement");
    const { manifest } = await engine.tables.get(parts[0] ?? "");
    versions.set(manifest.tableId, manifest.version);
  }
  return {
    ...coldStatement(request.slice(end + 1), data.timeZone),
    versions,
    disabledRules: new Set(data.off),
    divided: data.divided,
  };
}
