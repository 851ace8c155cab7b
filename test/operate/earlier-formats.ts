// Each folder format-N/ is a database and its home, by way of make-fixture.sh. Release 0.1.0 wrote format 1. The commits
// 86e682e, a0a5c5f, 4abd310 and 2c19c82 wrote formats 2 to 5.

import { cp, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { DataFolder } from "../../connector/catalog/data-folder.ts";
import { writeOwner } from "../../connector/catalog/ownership.ts";
import { openRdbms } from "../../connector/open/rdbms.ts";
import { credentialsOf } from "../../connector/rdbms/postgres/session/request-keys.ts";
import { loadSecret } from "../../connector/secret.ts";
import { runProgram } from "../offload/tiers.ts";

/** Makes an empty site into that installation. With `restored`, the folder still names the original database as its owner. */
export async function loadFormat(format, site, { restored = false } = {}) {
  const { home, settings } = site;
  await cp(fileURLToPath(new URL(`format-${format}`, import.meta.url)), home, { recursive: true });
  const secret = loadSecret(settings);
  const { password, rowsKey, estimatesKey } = credentialsOf(secret);
  const marks = {
    HOME: home,
    SECRET: secret,
    PORT: settings.fdwPort,
    PASSWORD: password,
    ROWS_KEY: rowsKey,
    ESTIMATES_KEY: estimatesKey,
  };
  for (const name of await readdir(home, { recursive: true })) {
    if (!/\.(json|sql)$/.test(name)) continue;
    const text = await readFile(join(home, name), "utf8");
    await writeFile(
      join(home, name),
      text.replace(/@([A-Z_]+)@/g, (_, mark) => marks[mark]),
    );
  }
  await site.rows(
    "DO 'BEGIN CREATE ROLE tierline_handback; EXCEPTION WHEN duplicate_object OR unique_violation THEN NULL; END'",
  );
  await runProgram("psql", "-v", "ON_ERROR_STOP=1", "-f", join(home, "database.sql"), site.url);
  // The fixture is from PostgreSQL 15. A later server prints a view otherwise, so there 0.1 would have kept another digest.
  if (format < 3)
    await site.rows(`DO $$ BEGIN EXECUTE 'CREATE OR REPLACE VIEW shop_h.ids WITH (security_invoker) AS ' || regexp_replace(
    pg_get_viewdef('shop_h.ids'), '\\w{32}(?=''::text\\))', tierline.digest(pg_get_viewdef('shop.ids'))); END $$`);
  if (restored) return;
  const rdbms = await openRdbms(settings);
  await writeOwner(new DataFolder(settings), settings, await rdbms.catalog.identity());
  await rdbms.close();
}
