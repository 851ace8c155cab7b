import { changeLimits, changesSql } from "./changes.ts";
import { TOO_LARGE } from "./request-size.ts";
import type { RequestWriter } from "./request-writer.ts";

/** Stands for the permit of a writable table whose cold view does not meet what the request assumes. */
export const NO_PERMIT = "-";

/** SQL for the permits of a request's tables. That of a writable table is followed by its changes, and may be too large. */
export function permitsOf(
  { assumptions, columns }: RequestWriter,
  mayBuildOnKept: boolean,
): { permits: string[]; withChanges: string[] } {
  const [permits, withChanges]: [string[], string[]] = [[], []];
  const limits = changeLimits([...assumptions.keys()]);
  for (const [table, assumed] of assumptions) {
    const where = [...assumed].map((one) => `(${one})`).join(" AND ");
    const from = `FROM ${table.coldView}${where && ` WHERE ${where}`}`;
    if (table.writable) {
      const read = table.facts.columns.filter((column) => columns.has(column));
      const changes = changesSql(table.facts, table.writable, read, limits, mayBuildOnKept);
      withChanges.push(`COALESCE((SELECT COALESCE(ticket || ${changes}, ${TOO_LARGE}) ${from}), '${NO_PERMIT}')`);
    } else permits.push(`(SELECT ticket ${from})`);
  }
  return { permits, withChanges };
}
