import { Refusal } from "../../../../rewrite/verdict.ts";
import { failRequest, RequestError } from "../../../errors.ts";
import { isOracleSite, type Settings } from "../../../settings.ts";
import { type OracleSession, oracleDriver } from "../session/driver.ts";

const MOST_IDLE = 8;

/** The limit is short because a user's query waits for these look-ups, and can do without them. */
const TIMEOUT_MS = 5000;

/** Sessions for reading the dictionary. There is no queue, as each serves an Oracle session that waits for rows. */
export class LookupSessions {
  private readonly idle: OracleSession[] = [];
  private closed = false;

  constructor(private readonly settings: Settings) {}

  /** An idle session may have lost its connection, so work that fails on one is tried again on a new one. */
  async use<T>(work: (session: OracleSession) => Promise<T>): Promise<T> {
    if (!isOracleSite(this.settings)) failRequest("OFFLOAD_RDBMS is not an Oracle database");
    const kept = this.idle.pop();
    try {
      if (kept) return await this.run(kept, work);
    } catch (error) {
      if (error instanceof RequestError) throw error;
    }
    return this.run(await oracleDriver.connect(this.settings, { timeoutMs: TIMEOUT_MS }), work);
  }

  private async run<T>(session: OracleSession, work: (session: OracleSession) => Promise<T>): Promise<T> {
    let sound = true;
    try {
      return await work(session);
    } catch (error) {
      sound = error instanceof Refusal || error instanceof RequestError;
      throw error;
    } finally {
      if (sound && !this.closed && this.idle.length < MOST_IDLE) this.idle.push(session);
      else await session.close().catch(() => {});
    }
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.allSettled(this.idle.splice(0).map((session) => session.close()));
  }
}
