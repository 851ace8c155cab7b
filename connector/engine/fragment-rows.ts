// A fragment that comes in location files, one for each bucket. Its buckets must all plan it alike, so none has a budget.
import { outputField } from "../../rewrite/backend-tree.ts";
import { type SqlType, VERBATIM } from "../../rewrite/types.ts";
import type { Bucket } from "../backends/backend.ts";
import { WHOLE } from "../backends/buckets.ts";
import type { Recording } from "../requests/profiles.ts";
import type { Batch } from "../rows/batch.ts";
import { inTypes } from "../rows/text/text-rows.ts";
import type { Engine } from "./engine.ts";
import { readFragment } from "./fragments.ts";
import { planStatement, runPlan, type StatementPlan } from "./statement.ts";

export interface WrittenFragment {
  readonly request: string;
  /** The statement that wrote the request, for which its permits were made. */
  readonly reader: string;
}

/** What a reader must know of a fragment's rows before it asks for them. */
export interface FragmentShape {
  readonly types: readonly SqlType[];
  readonly divisible: boolean;
  readonly runsPay: boolean;
}

/** PostgreSQL gives the values of a statement that falls back on it as text. */
const shapeIn = (plan: StatementPlan): FragmentShape =>
  "whole" in plan
    ? { types: plan.whole.types, divisible: plan.divisible, runsPay: plan.runsPay }
    : { types: Array(plan.columns).fill(VERBATIM), divisible: false, runsPay: false };

export async function shapeOf(engine: Engine, { request, reader }: WrittenFragment): Promise<FragmentShape> {
  const statement = await readFragment(engine, request, reader);
  const bucket = { ...WHOLE, alias: statement.divided, runLengths: false };
  return shapeIn(await planStatement(engine, statement, { bucket }));
}

export async function readFragmentBucket(
  engine: Engine,
  { fragment, runLengths, bucket, buckets }: Bucket & { fragment: WrittenFragment; runLengths: boolean },
  recording: Recording,
  signal: AbortSignal,
): Promise<{ columns: { name: string; type: SqlType }[]; batches: AsyncGenerator<Batch, void> }> {
  const statement = await readFragment(engine, fragment.request, fragment.reader);
  const share = { bucket, buckets, alias: statement.divided, runLengths };
  const plan = await planStatement(engine, statement, { bucket: share, signal });
  const { types, divisible } = shapeIn(plan);
  if (!divisible && buckets > 1) throw new Error("The fragment cannot be divided into buckets");
  const columns = types.map((type, index) => ({ name: outputField(index), type }));
  return { columns, batches: inTypes(runPlan(engine, statement, plan, recording, signal, share), types) };
}
