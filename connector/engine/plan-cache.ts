// Applications send the same statements again and again, and planning a request takes as long as running a short one.
import { LRUCache } from "lru-cache";
import type { BackendPlan } from "./backend-plan.ts";
import type { StatementPlan } from "./statement-tasks.ts";

type Plan = StatementPlan<BackendPlan>;

const MOST_CHARACTERS = 16 * 2 ** 20;
const MOST_ENTRY_CHARACTERS = 2 * 2 ** 20;
/** A plan also depends on time zones' rules, which are no part of its key. */
const LIFE_MS = 60_000;

/** A shared value is known by its id, as its bytes print as nothing. */
const plainly = (_: string, value: unknown) => (value instanceof Map || value instanceof Set ? [...value] : value);

/** About how many characters a plan takes. It holds its SQL twice, and a list of the files that the SQL names. */
const sizeOf = (plan: Plan): number =>
  ("whole" in plan ? [plan.whole] : plan.scans.map((scan) => scan.plan)).reduce(
    (size, { sql }) => size + 3 * sql.length,
    0,
  );

export class PlanCache {
  private readonly plans = new LRUCache<string, Plan>({
    maxSize: MOST_CHARACTERS,
    maxEntrySize: MOST_ENTRY_CHARACTERS,
    ttl: LIFE_MS,
  });

  private readonly underWay = new Map<string, Promise<Plan>>();

  clear(): void {
    this.plans.clear();
  }

  /** `input` is all that the plan is made from, as plain data. */
  async planOf({ sql, ...rest }: { readonly sql: string }, make: () => Promise<Plan>): Promise<Plan> {
    if (sql.length > MOST_ENTRY_CHARACTERS) return make();
    const key = JSON.stringify(rest, plainly) + sql;
    // Another caller's planning may be canceled, or run out of its own time.
    const known = this.plans.get(key) ?? (await this.underWay.get(key)?.catch(() => undefined));
    if (known) return known;
    const making = make();
    this.underWay.set(key, making);
    const plan = await making.finally(() => this.underWay.delete(key));
    this.plans.set(key, plan, { size: key.length + sizeOf(plan) });
    return plan;
  }
}
