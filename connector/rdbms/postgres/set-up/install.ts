import { codeOf, messageOf, UserError } from "../../../errors.ts";
import { CATALOG_FORMAT, readFormat } from "../catalog/catalog.ts";
import type { Database } from "../session/database.ts";
import { stripPrivileges } from "../session/grants.ts";
import { protectViews } from "../types/protection.ts";
import { pointAtConnector } from "./connector-access.ts";
import { FORMAT_STEPS, type FormatStep, SHARED_FUNCTIONS } from "./formats.ts";

const RELATIONS = "SELECT oid::regclass FROM pg_class WHERE relnamespace = to_regnamespace('tierline')";

const installedBy = new WeakSet<Database>();

async function applyStep(db: Database, { format, statements, grants }: FormatStep): Promise<void> {
  const before = new Set(await db.texts(RELATIONS));
  // The catalog's owner must own the new objects, because its views read them, even when a superuser upgrades.
  await db.run(
    "SELECT set_config('role', pg_get_userbyid(nspowner), true) FROM pg_namespace WHERE nspname = 'tierline'",
  );
  await db.run([...statements, ...(format === CATALOG_FORMAT ? SHARED_FUNCTIONS : [])].join(";"));
  await db.runEach(`
    SELECT DISTINCT format('REVOKE CREATE ON SCHEMA tierline FROM %s', coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))
    FROM pg_namespace, aclexplode(nspacl) WHERE nspname = 'tierline' AND grantee <> nspowner`);
  for (const relation of await db.texts(RELATIONS)) if (!before.has(relation)) await stripPrivileges(db, relation);
  await db.run(`${grants}; UPDATE tierline.format SET number = ${format}; SET LOCAL role TO DEFAULT`);
}

/**
 * Brings the objects that all tables share up to a format, in one transaction. At the newest format, it also updates
 * the connector's address and credentials.
 */
export async function install(db: Database, format = CATALOG_FORMAT): Promise<void> {
  try {
    await db.transaction(async () => {
      await db.run("SELECT pg_advisory_xact_lock(hashtextextended('tierline install', 0))");
      const steps = FORMAT_STEPS.slice((await readFormat(db)) ?? 0, format);
      for (const step of steps) await applyStep(db, step);
      if (format < CATALOG_FORMAT) return;
      await protectViews(db, steps.length > 0);
      await pointAtConnector(db);
    });
    if (format === CATALOG_FORMAT) installedBy.add(db);
  } catch (error) {
    if (codeOf(error) !== "42501") throw error;
    throw new UserError(
      `Cannot set Tierline up in this database: ${messageOf(error)}`,
      "Have an administrator run what tierline privileges prints",
      { cause: error },
    );
  }
}

/** Each install waits for a commit, so a command that publishes many times installs only before the first. */
export async function installOnce(db: Database): Promise<void> {
  if (!installedBy.has(db)) await install(db);
}
