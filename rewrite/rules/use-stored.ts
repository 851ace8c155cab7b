import type { Select } from "../backend-tree.ts";
import type { Stored } from "../derived/shapes.ts";
import type { Dialect } from "../print/dialect.ts";
import { Printer } from "../print/printer.ts";
import type { Reason } from "../reason.ts";
import { mapSelects } from "../transform.ts";
import { attempt, Refusal, refuse, type Verdict } from "../verdict.ts";
import { useMaterializedJoin } from "./materialized-join.ts";
import { useSummary } from "./summary.ts";

/** The names by which the rules are switched off. */
const STORED_RULES = { summary: "summary", join: "materialized_join" } as const;

/** Summaries come first, the smallest of them first; then joins, those of the most tables first. */
const byPreference = (a: Stored, b: Stored): number =>
  Number(a.shape.kind === "join") - Number(b.shape.kind === "join") ||
  b.versions.length - a.versions.length ||
  a.table.rows - b.table.rows;

/** Reads stored joins and summaries wherever they answer a part of the tree. `veto` gives a reason not to use a rule. */
export function useStored(
  tree: Select,
  stored: readonly Stored[],
  dialect: Dialect,
  veto: (rule: string) => Reason | undefined,
): { select: Select; verdicts: Verdict[] } {
  const verdicts: Verdict[] = [];
  const use = (select: Select, candidate: Stored): Select => {
    const { name, shape } = candidate;
    const rule = STORED_RULES[shape.kind];
    const result = attempt(() => {
      const rewritten =
        shape.kind === "summary"
          ? useSummary(select, { ...candidate, shape })
          : useMaterializedJoin(select, { ...candidate, shape });
      if (!rewritten) return undefined;
      new Printer(dialect).select(rewritten);
      const reason = veto(rule);
      return reason ? refuse(reason) : rewritten;
    });
    if (!result) return select;
    const subject = `${rule.replace("_", " ")} ${name}`;
    const refused = result instanceof Refusal;
    verdicts.push({
      subject,
      topic: "rule",
      outcome: refused ? "refused" : "exact",
      ...(refused && { reason: result.reason }),
    });
    return refused ? select : result;
  };
  const preferred = stored.toSorted(byPreference);
  return { select: mapSelects(tree, (select) => preferred.reduce(use, select)), verdicts };
}
