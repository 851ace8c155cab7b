import { displayTable } from "../../rewrite/quote.ts";
import type { Collation } from "../../rewrite/types.ts";
import { UserError } from "../errors.ts";
import { openRdbms } from "../open/rdbms.ts";
import type { Rdbms } from "../rdbms/rdbms.ts";
import type { Settings } from "../settings.ts";

/** Asks the RDBMS for the little that manifests do not say. Its session opens on first use. */
export class CatalogReader {
  private session: Promise<Rdbms> | undefined;
  private collation: Collation | undefined;
  private key: string | undefined;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly settings: Settings) {}

  /** One question at a time. A session kept from before may have been cut since, so it gets a second try. */
  ask<T>(question: (rdbms: Rdbms) => Promise<T>): Promise<T> {
    const once = async (): Promise<T> => {
      const reused = this.session !== undefined;
      try {
        this.session ??= openRdbms(this.settings);
        return await question(await this.session);
      } catch (error) {
        await this.close();
        if (reused) return once();
        throw error;
      }
    };
    const answer = this.queue.then(once, once);
    this.queue = answer;
    return answer;
  }

  async currentVersion(name: string): Promise<string> {
    const { table, version } = await this.ask(async (rdbms) => {
      const parsed = rdbms.names.parseTable(name);
      return { table: parsed, version: (await rdbms.catalog.find(parsed))?.version };
    });
    if (version) return version;
    throw new UserError(
      `${displayTable(table)} is not offloaded or presented`,
      "Check the name, or run tierline offload",
    );
  }

  async defaultCollation(): Promise<Collation> {
    this.collation ??= await this.ask((rdbms) => rdbms.sources.defaultCollation());
    return this.collation;
  }

  /** A restore or a new install may have changed it, so it can be asked for afresh. */
  async permitKey(fresh: boolean): Promise<string> {
    if (fresh || !this.key) this.key = await this.ask(async (rdbms) => rdbms.gateway?.permitKey());
    if (this.key) return this.key;
    throw new Error("The catalog has no key for permits");
  }

  async close(): Promise<void> {
    const { session } = this;
    this.session = undefined;
    await session?.then((rdbms) => rdbms.close()).catch(() => {});
  }
}
