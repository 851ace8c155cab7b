import type pg from "pg";
import { requireRdbmsUrl, type Settings } from "../../../settings.ts";
import { FALLBACK_ROLE } from "../session/names.ts";
import { openSession } from "../session/session.ts";

const MOST_IDLE = 4;

// A channel has no statistics, so the planner takes it for a few rows and would loop over it.
const UNPRIVILEGED = `
  SET ROLE ${FALLBACK_ROLE}; SET default_transaction_read_only = on; SET default_transaction_isolation = 'read committed';
  SET statement_timeout = 0; SET enable_nestloop = off; SET jit = off; SET application_name = 'tierline hand-back';
  -- So a statement ends when its session is cut. A server on Windows cannot check.
  DO $$ BEGIN SET client_connection_check_interval = 250; EXCEPTION WHEN invalid_parameter_value THEN NULL; END $$`;

interface Lease {
  readonly client: pg.Client;
  /** Without `reusable`, it also cuts whatever the session is doing. Only the first call counts. */
  release(reusable: boolean): void;
}

/**
 * Sessions that can read nothing but scans by token. Their number has no limit of its own: a statement whose reader has
 * stalled keeps its session, and that reader may be waiting for another.
 */
export class UnprivilegedSessions {
  private readonly idle = new Set<pg.Client>();
  private closed = false;

  constructor(private readonly settings: Settings) {}

  async lease(): Promise<Lease> {
    const [kept] = this.idle;
    if (kept) this.idle.delete(kept);
    const client = kept ?? (await this.open());
    let held = true;
    return {
      client,
      release: (reusable) => {
        if (held && reusable && !this.closed && this.idle.size < MOST_IDLE) this.idle.add(client);
        else if (held) client.connection.stream.destroy();
        held = false;
      },
    };
  }

  /** The rows of the last statement, as text. */
  async rows(sql: string): Promise<(string | null)[][]> {
    const { client, release } = await this.lease();
    try {
      const results = [await client.query<(string | null)[]>({ text: sql, rowMode: "array" })].flat();
      release(true);
      return results.at(-1)?.rows ?? [];
    } finally {
      release(false);
    }
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.idle].map((client) => client.end()));
  }

  private async open(): Promise<pg.Client> {
    const client = await openSession(requireRdbmsUrl(this.settings));
    for (const event of ["error", "end"] as const) client.on(event, () => this.idle.delete(client));
    await client.query(UNPRIVILEGED).catch(async (error: unknown) => {
      await client.end();
      throw error;
    });
    return client;
  }
}
