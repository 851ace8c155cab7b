import { join } from "node:path";
import { UserError } from "../../../errors.ts";
import { switchSetting } from "../../../settings.ts";
import { type Check, check, type Finding } from "../../checks.ts";
import { checkFormat, ruleMode } from "../catalog/catalog.ts";
import type { Database } from "../session/database.ts";
import { DIRECTORIES } from "../session/names.ts";
import { characterSet } from "../source/describe.ts";
import { viewsNeeded } from "./install-script.ts";

const OLDEST_RELEASE = 19;
const INSTALL = "Have a DBA run what tierline install-script prints";

async function server(db: Database): Promise<Finding> {
  const [row] = await db.rows(
    `SELECT MAX(version_full) AS version, SYS_CONTEXT('USERENV', 'DATABASE_ROLE') AS duty FROM product_component_version`,
  );
  const found = `Oracle ${row?.version}, in ${await characterSet(db)}`;
  if (!(Number.parseInt(String(row?.version), 10) >= OLDEST_RELEASE)) {
    throw new UserError(`The server is ${found}`, `Use release ${OLDEST_RELEASE} or later`);
  }
  return row?.duty === "PRIMARY" ? found : { warning: `${found}, is a ${row?.duty?.toLowerCase()}, for reading only` };
}

async function privileges(db: Database): Promise<Finding> {
  const missing = [];
  for (const view of viewsNeeded(switchSetting(db.settings.environment, "OFFLOAD_ORACLE_TUNING_PACK"))) {
    const readable = await db.session.rows(`SELECT 1 FROM SYS.${view} WHERE 1 = 0`).catch(() => false);
    if (!readable) missing.push(view);
  }
  if (missing.length > 0) throw new UserError(`${db.admin} cannot read ${missing.join(", ")}`, INSTALL);
  await checkFormat(db);
  return `${db.admin} reads the dictionary, and has its catalog`;
}

async function directories(db: Database): Promise<Finding> {
  const sql = "SELECT directory_path FROM all_directories WHERE directory_name = :name";
  const [row] = await db.rows(sql, { name: DIRECTORIES.probes });
  const [wanted, found] = [join(db.settings.home, "probes"), row?.directory_path];
  if (found === wanted) return `they lie in ${db.settings.home}`;
  if (!found) throw new UserError(`${db.admin} has no directory ${DIRECTORIES.probes}`, INSTALL);
  throw new UserError(`${DIRECTORIES.probes} is ${found}, not ${wanted}`, "Set OFFLOAD_HOME as it was for the install");
}

/** The parameters under which less is pushed down. Answers stay right. */
const HINDRANCES = `
  SELECT name || ' is ' || value FROM v$parameter
  WHERE name = 'cursor_sharing' AND UPPER(value) <> 'EXACT' OR name = 'threaded_execution' AND UPPER(value) = 'TRUE'
    OR name = 'query_rewrite_enabled' AND UPPER(value) = 'FALSE'`;

async function parameters(db: Database): Promise<Finding> {
  const found = await db.texts(HINDRANCES);
  return found.length > 0 ? { warning: `${found.join(", and ")}, so less is pushed down` } : "none hinders pushdown";
}

async function proof(db: Database): Promise<Finding> {
  if ((await ruleMode(db)) !== "disabled") return "it has passed on this database";
  return { warning: "it has not passed here, so reclaim refuses and rules are disabled; -x runs it" };
}

export const checksOf = async (db: Database): Promise<Check[]> => [
  await check("Server", () => server(db)),
  await check("Privileges", () => privileges(db)),
  await check("Directories", () => directories(db)),
  await check("Parameters", () => parameters(db)),
  await check("Self-test", () => proof(db)),
];
