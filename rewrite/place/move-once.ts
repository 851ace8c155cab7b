// A statement may join the same rows of PostgreSQL's in several places, as the branches of a union do. They are sent once.
import { inOneOrder, signatureOf } from "../emit/signature.ts";
import { readShared } from "../plan/build.ts";
import type { Moved, Plan, Query, Request, SharedQuery } from "../plan/nodes.ts";
import { everywhere, plansInStatement } from "../plan/traverse.ts";
import { rowsOf } from "./estimates.ts";

/** Fewer cost less to send again than the backend spends on a shared query. */
const FEWEST_ROWS = 1000;

export function movingOnce(request: Request): Request {
  const whole: Query = { input: request.cold, outputs: [] };
  const large = plansInStatement(whole).filter(
    (plan): plan is Moved => plan.kind === "moved" && plan.columns.length > 0 && rowsOf(plan) >= FEWEST_ROWS,
  );
  if (large.length < 2) return request;
  const bySignature = new Map<string, Moved[]>();
  for (const moved of large) {
    const signature = signatureOf({ input: moved.source, outputs: inOneOrder(moved.columns) });
    bySignature.set(signature, [...(bySignature.get(signature) ?? []), moved]);
  }
  const readings = new Map<Plan, Plan>();
  for (const [first, ...repeats] of bySignature.values()) {
    if (!first || repeats.length === 0) continue;
    const shared: SharedQuery = { name: "sent", query: { input: first, outputs: inOneOrder(first.columns) } };
    for (const moved of [first, ...repeats]) readings.set(moved, readShared(shared, inOneOrder(moved.columns)));
  }
  if (readings.size === 0) return request;
  return { ...request, cold: everywhere((plan) => readings.get(plan) ?? plan)(whole).input };
}
