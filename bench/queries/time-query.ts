import { codeOf, messageOf } from "../../connector/errors.ts";
import { isCloseRow, isExactRow, type Rows, STOPPED } from "../lab/answers.ts";
import { type Contender, race } from "../lab/harness.ts";
import type { Lab } from "../lab/lab.ts";
import type { Query } from "../workloads/workload.ts";
import { type Entrant, type Field, isTierline, type Name, TITLES } from "./contenders.ts";
import { latestProfile, type Route, routeOf } from "./profile.ts";
import { Reference, slowReference } from "./reference.ts";

/** How one contender did on one query. */
export interface Outcome {
  /** The query's time. It is absent where the contender failed, or gave a wrong answer. */
  ms?: number;
  stopped?: boolean;
  failure?: string;
  /** The route of Tierline's first run, since later runs reuse the rewrite. */
  route?: Route | undefined;
}
export type Outcomes = Partial<Record<Name, Outcome>>;

/** A contender that takes longer is timed once. Its rows are in memory by then, and its JIT is warm. */
const PATIENCE_MS = 2000;

/** Checks the answer of every run. A contender's failure is printed and kept, so that it does not end a long benchmark. */
export async function timeQuery(
  lab: Lab,
  { entrants, untouched }: Field,
  { name: query, sql }: Query,
): Promise<Outcomes> {
  const outcomes: Outcomes = {};
  let reference: Reference | undefined;

  function contender({ name, ask, isApproximate, limitMs }: Entrant): Contender {
    const outcome: Outcome = {};
    outcomes[name] = outcome;
    let rows: Rows | undefined;
    let startedAt = 0;
    const fail = (error: unknown) => {
      outcome.failure = messageOf(error);
      console.error(`${TITLES[name]} failed on ${query}: ${outcome.failure}`);
    };
    return {
      async run() {
        [rows, startedAt] = [undefined, Date.now()];
        if (outcome.failure || outcome.stopped) return;
        try {
          rows = await ask(sql);
        } catch (error) {
          if (limitMs && codeOf(error) === STOPPED) outcome.stopped = true;
          else if (name === "postgres") throw new Error(`PostgreSQL failed on ${query}`, { cause: error });
          else fail(error);
        }
      },
      async check() {
        reference ??= rows ? new Reference(untouched, sql, rows) : await slowReference(untouched, sql);
        if (!rows) return;
        if (isTierline(name) && !("route" in outcome)) {
          const profile = await latestProfile(lab.env, startedAt);
          outcome.route = profile && routeOf(profile);
        }
        await reference.check(rows, isApproximate ? isCloseRow : isExactRow).catch(fail);
      },
    };
  }

  const contenders = Object.fromEntries(entrants.map((entrant) => [entrant.name, contender(entrant)]));
  const times = await race(lab.rounds, contenders, PATIENCE_MS);
  for (const { name, limitMs } of entrants) {
    const outcome = outcomes[name];
    if (outcome && !outcome.failure) outcome.ms = outcome.stopped ? limitMs : times[name];
  }
  return outcomes;
}
