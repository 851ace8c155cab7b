import { pipeline } from "node:stream/promises";
import { from as copyFrom } from "pg-copy-streams";
import { loadSecret } from "../../../secret.ts";
import { certificatePath } from "../../../tls.ts";
import type { Database } from "../session/database.ts";
import { FALLBACK_ROLE } from "../session/names.ts";
import { credentialsOf, PASSWORD_PREFIX } from "../session/request-keys.ts";

/** The hybrid views of format 1 send no key, so the password must be the secret itself until the last is replaced. */
const NEEDS_SECRET = "EXISTS (SELECT FROM tierline.tables WHERE version IS NOT NULL AND format = 1)";

/** Whether a user mapping that this role can see holds the secret itself. */
export const mappingsHoldSecret = (db: Database): Promise<boolean> =>
  db.holds(
    `EXISTS (SELECT FROM pg_user_mappings, pg_options_to_table(umoptions)
             WHERE srvname = 'tierline' AND option_name = 'password' AND NOT starts_with(option_value, $1))`,
    [PASSWORD_PREFIX],
  );

async function giveCredentials(db: Database): Promise<void> {
  const secret = loadSecret(db.settings);
  const { password, rowsKey, estimatesKey } = credentialsOf(secret);
  const hex = Buffer.from((await db.holds(NEEDS_SECRET)) ? secret : password).toString("hex");
  // The credentials travel as COPY data, because the server may log statements and parameters, but never that.
  await db.run("CREATE TEMPORARY TABLE credentials (hex text, rows_key uuid, estimates_key uuid) ON COMMIT DROP");
  await pipeline(
    [`${hex}\t${rowsKey}\t${estimatesKey}\n`],
    db.client.query(copyFrom("COPY pg_temp.credentials FROM STDIN")),
  );
  await db.run(`
    INSERT INTO tierline.request_keys AS kept SELECT true, rows_key, estimates_key FROM pg_temp.credentials
    ON CONFLICT (single) DO UPDATE SET rows_key = excluded.rows_key, estimates_key = excluded.estimates_key
    WHERE kept.rows_key <> excluded.rows_key;
    DO $$
    DECLARE
      password text := (SELECT convert_from(decode(hex, 'hex'), 'UTF8') FROM pg_temp.credentials);
      mapped name;
    BEGIN
      FOREACH mapped IN ARRAY ARRAY[current_user, '${FALLBACK_ROLE}'] || ARRAY(SELECT usename FROM pg_user_mappings WHERE srvname = 'tierline' AND umuser <> 0) LOOP
        CONTINUE WHEN EXISTS (SELECT FROM pg_user_mappings
                              WHERE srvname = 'tierline' AND usename = mapped AND 'password=' || password = ANY (umoptions));
        EXECUTE format('DROP USER MAPPING IF EXISTS FOR %I SERVER tierline', mapped);
        EXECUTE format('CREATE USER MAPPING FOR %I SERVER tierline OPTIONS (user %L, password %L)', mapped, 'tierline', password);
      END LOOP;
    EXCEPTION WHEN OTHERS THEN
      -- The error is raised again without its context, which would quote the password.
      RAISE USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM;
    END $$`);
}

/** Gives the database the connector's address and its credentials there, within the caller's transaction. */
export async function pointAtConnector(db: Database): Promise<void> {
  await db.runEach(
    `SELECT format('ALTER SERVER tierline OPTIONS (SET host %L, SET port %L, SET sslmode %3$L, SET channel_binding %3$L)',
                   $1::text, $2::text, $3::text)
     FROM pg_foreign_server WHERE srvname = 'tierline' AND NOT srvoptions @> ARRAY['host=' || $1, 'port=' || $2, 'sslmode=' || $3]`,
    [db.settings.advertise, db.settings.fdwPort, certificatePath(db.settings) ? "require" : "disable"],
  );
  await giveCredentials(db);
}
