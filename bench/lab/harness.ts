import type { Lab } from "./lab.ts";

type Target = { readonly atLeast: number } | { readonly atMost: number };

/** One line of the results. */
export interface Finding {
  readonly name: string;
  readonly figures: string;
  readonly value: number;
  readonly unit: string;
  readonly target?: Target | undefined;
}

export type Measure = (lab: Lab) => Promise<Finding[]>;

export interface Contender {
  /** The timed work. It must throw on a wrong answer, unless `check` does. */
  run(): Promise<unknown>;
  /** Untimed, before each run. */
  prepare?(): Promise<unknown>;
  /** Untimed, after each run. */
  check?(): unknown;
}

export const median = (values: readonly number[]): number =>
  values.toSorted((left, right) => left - right)[values.length >> 1] ?? Number.NaN;

/**
 * Gives each contender's median milliseconds, after a run to warm up. The contenders alternate, so a busy moment slows
 * them all. One whose first run takes over `patienceMs` is judged by that run alone.
 */
export async function race<Name extends string>(
  rounds: number,
  contenders: Record<Name, Contender>,
  patienceMs = Number.POSITIVE_INFINITY,
): Promise<Record<Name, number>> {
  const entries = Object.entries<Contender>(contenders).map(([name, contender]) => ({
    name,
    contender,
    times: [] as number[],
  }));
  for (let round = 0; round <= rounds; round++) {
    for (const { contender, times } of entries) {
      if ((times[0] ?? 0) > patienceMs) continue;
      await contender.prepare?.();
      const start = performance.now();
      await contender.run();
      times.push(performance.now() - start);
      await contender.check?.();
    }
  }
  const warm = (times: number[]) => (times.length > 1 ? times.slice(1) : times);
  return Object.fromEntries(entries.map(({ name, times }) => [name, median(warm(times))])) as Record<Name, number>;
}

export const formatMs = (ms: number): string =>
  ms < 100 ? ms.toPrecision(ms < 1 ? 2 : 3) : Math.round(ms).toLocaleString("en");

export const versus = (ours: number, peer: string, theirs: number): string =>
  `${formatMs(ours)} ms; ${peer} ${formatMs(theirs)} ms`;

function verdict({ value, unit, target }: Finding): string {
  if (!target) return "";
  const [bound, met] =
    "atLeast" in target
      ? [`at least ${target.atLeast}`, value >= target.atLeast]
      : [`at most ${target.atMost}`, value <= target.atMost];
  return `${met ? "meets" : "MISSES"} ${bound}${unit}`;
}

export function describe(finding: Finding): string {
  const result = `${Number(finding.value.toPrecision(3))}${finding.unit}`;
  return `${finding.name.padEnd(58)} ${result.padEnd(9)} ${verdict(finding).padEnd(22)} ${finding.figures}`;
}
