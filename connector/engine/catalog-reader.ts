import pLimit from "p-limit";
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
  private readonly oneAtATime = pLimit(1);

  constructor(private readonly settings: Settings) {}

  /** Asks one question at a time. A session kept from earlier may have been cut, so it is replaced once on failure. */
  ask<T>(question: (rdbms: Rdbms) => Promise<T>): Promise<T> {
    const attempt = async (): Promise<T> => {
      const reused = this.session !== undefined;
      try {
        this.session ??= openRdbms(this.settings);
        return await question(await this.session);
      } catch (error) {
        await this.close();
        if (reused) return attempt();
        throw error;
      }
    };
    return this.oneAtATime(attempt);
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

  /** The key that signs permits. `fresh` reads it again, since a restore or a new install may have changed it. */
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
