import { BaseSequencer } from "vitest/node";

/** Without an earlier run's times, Vitest starts the largest files first. These are small but long, and would end the run alone. */
const LONG_FILES = [
  "test/pushdown/reported-faults.test.ts",
  "test/rewrites/random-queries.test.ts",
  "test/cutover/frameworks.test.ts",
  "test/plan/generated.test.ts",
];

export class LongFilesFirst extends BaseSequencer {
  override async sort(files) {
    const isLong = ({ moduleId }) => Number(LONG_FILES.some((path) => moduleId.endsWith(path)));
    return (await super.sort(files)).toSorted((a, b) => isLong(b) - isLong(a));
  }
}
