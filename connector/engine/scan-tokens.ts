import { randomBytes } from "node:crypto";
import type { Batch } from "../rows/batch.ts";

type Scan = (signal: AbortSignal) => AsyncGenerator<Batch, void>;

/** The scans that fallbacks may read, each under a random token. Whoever knows a token may read its rows. */
export class ScanTokens {
  private readonly scans = new Map<string, Scan>();

  issue(scan: Scan): string {
    const token = randomBytes(24).toString("hex");
    this.scans.set(token, scan);
    return token;
  }

  find(token: string): Scan | undefined {
    return this.scans.get(token);
  }

  revoke(token: string): void {
    this.scans.delete(token);
  }
}
