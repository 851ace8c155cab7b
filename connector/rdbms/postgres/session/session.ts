import pg from "pg";
import { messageOf, UserError } from "../../../errors.ts";

/** Under these settings a value's text is canonical, and no user's object can stand in for a built-in one. */
export const FIXED_SETTINGS = `
  SET client_encoding = 'UTF8'; SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET IntervalStyle = 'postgres';
  SET extra_float_digits = 3; SET bytea_output = 'hex'; SET search_path = pg_catalog, pg_temp;
  SET standard_conforming_strings = on; SET array_nulls = on; SET xmloption = content; SET quote_all_identifiers = off`;

const CONNECT_TIMEOUT_MS = 10_000;

export function clientFor(url: string): pg.Client {
  try {
    return new pg.Client({
      connectionString: url,
      fallback_application_name: "tierline",
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      keepAlive: true,
      types: { getTypeParser: () => (text: string) => text },
    });
  } catch (error) {
    throw new UserError(
      `OFFLOAD_RDBMS cannot be read: ${messageOf(error)}`,
      "Set it to postgres://user@host:port/database, with any # / ? or % in a password percent-encoded",
    );
  }
}

/** Connects a client that gives every value as its canonical text. */
export async function openSession(url: string): Promise<pg.Client> {
  const client = clientFor(url);
  // A lost connection fails the next query; without a listener it would end the process.
  client.on("error", () => {});
  try {
    await client.connect();
    await client.query(FIXED_SETTINGS);
    return client;
  } catch (error) {
    await client.end();
    const server = `PostgreSQL at ${client.host}:${client.port}`;
    // The pg library gives this failure no code, so only its text tells it apart.
    if (messageOf(error).includes("client password must be")) {
      const nextStep = "Put it in OFFLOAD_RDBMS, PGPASSWORD or ~/.pgpass";
      throw new UserError(`${server} asks for the password of ${client.user}`, nextStep, { cause: error });
    }
    const nextStep = "Check that it is running and that OFFLOAD_RDBMS is right";
    throw new UserError(`Cannot connect to ${server}: ${messageOf(error)}`, nextStep, { cause: error });
  }
}
