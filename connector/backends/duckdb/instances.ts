import type { Workload } from "../backend.ts";
import type { Database } from "./database.ts";

interface Lease {
  readonly database: Database;
  release(): void;
}

/**
 * DuckDB has one memory limit for all the queries of an instance, and fails whichever asks for memory next. So each heavy
 * query has an instance to itself, and small queries and scans share one for each kind. All are opened on first use.
 */
export class Instances {
  private readonly shared = new Map<Workload, Promise<Database>>();
  private readonly idle: Database[] = [];
  private readonly opened = new Set<Database>();
  private closed = false;

  constructor(private readonly main: Database) {}

  async lease(workload: Workload | undefined): Promise<Lease> {
    if (workload !== "heavy") return { database: workload ? await this.sharedBy(workload) : this.main, release() {} };
    const database = this.idle.pop() ?? (await this.open(workload));
    const release = () => {
      if (this.idle.length < this.main.memory.heavyQueries) this.idle.push(database);
      else if (this.opened.delete(database)) void database.close();
    };
    return { database, release };
  }

  /** Whether a lease would open no instance. */
  isReadyFor(workload: Workload): boolean {
    return workload === "heavy" ? this.idle.length > 0 : this.shared.has(workload);
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([this.main, ...this.opened].map((database) => database.close()));
  }

  private sharedBy(workload: Workload): Promise<Database> {
    const known = this.shared.get(workload);
    if (known) return known;
    const opening = this.open(workload);
    this.shared.set(workload, opening);
    opening.catch(() => this.shared.delete(workload));
    return opening;
  }

  private async open(workload: Workload): Promise<Database> {
    const database = await this.main.openAnother(this.main.memory[workload]);
    if (this.closed) await database.close();
    else this.opened.add(database);
    return database;
  }
}
