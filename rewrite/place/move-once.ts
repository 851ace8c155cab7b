// A statement may join the same rows of PostgreSQL's in several places, as the branches of a union do. They are sent once.
import { signatureOf } from "../emit/signature.ts";
import { readShared } from "../plan/build.ts";
import type { Moved, Plan, Query, Request, SharedQuery } from "../plan/nodes.ts";
import { everywhere, plansIn, sharedIn } from "../plan/traverse.ts";
import { rowsOf } from "./estimates.ts";

/** Fewer cost less to send again than the backend spends on a shared query. */
const FEWEST_ROWS = 1000;

const inOneOrder = ({ columns }: Moved) => columns.toSorted((a, b) => (a.name < b.name ? -1 : 1));

export function movingOnce(request: Request): Request {
  const whole: Query = { input: request.cold, outputs: [] };
  const large = [whole, ...[...sharedIn(whole)].map(({ query }) => query)]
    .flatMap(plansIn)
    .filter((plan): plan is Moved => plan.kind === "moved" && plan.columns.length > 0 && rowsOf(plan) >= FEWEST_ROWS);
  if (large.length < 2) return request;
  const signatures = large.map((moved) => signatureOf({ input: moved.source, outputs: inOneOrder(moved) }));
  const shared = large.map(
    (moved): SharedQuery => ({ name: "sent", query: { input: moved, outputs: inOneOrder(moved) } }),
  );
  const readings = new Map<Plan, Plan>();
  for (const [at, moved] of large.entries()) {
    const [first, last] = [signatures.indexOf(signatures[at] ?? ""), signatures.lastIndexOf(signatures[at] ?? "")];
    if (first !== last) readings.set(moved, readShared(shared[first] as SharedQuery, inOneOrder(moved)));
  }
  if (readings.size === 0) return request;
  return { ...request, cold: everywhere((plan) => readings.get(plan) ?? plan)(whole).input };
}
