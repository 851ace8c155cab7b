// The conditions that a location file itself states. Nothing checks them again, so each must be exact.
import { recordVerdict } from "../../../report/profile.ts";
import type { Expr } from "../../../rewrite/backend-tree.ts";
import { pushFilter } from "../../../rewrite/cold/push-filter.ts";
import { inList } from "../../../rewrite/expressions/comparison.ts";
import { literal } from "../../../rewrite/expressions/nodes.ts";
import type { Conjunct } from "../../../rewrite/oracle/read.ts";
import type { Dialect } from "../../../rewrite/print/dialect.ts";
import { displayName } from "../../../rewrite/quote.ts";
import { messageOf, UserError } from "../../errors.ts";
import type { Location } from "../../requests/location.ts";
import type { Recording } from "../../requests/profiles.ts";
import { exactOrFail } from "./outputs.ts";
import { columnNamed, type Relation } from "./relation.ts";
import type { Semantics } from "./semantics.ts";

export async function readFilter(
  semantics: Semantics,
  relation: Relation,
  text: string | undefined,
): Promise<Conjunct[]> {
  if (text === undefined) return [];
  return semantics.readFilter(text, relation).catch((error: unknown) => {
    throw error instanceof UserError
      ? error
      : new UserError(`The filter cannot be read: ${messageOf(error)}`, "Correct it");
  });
}

export function keyConditions(
  semantics: Semantics,
  relation: Relation,
  joinKeys: Location["joinKeys"] = {},
): Conjunct[] {
  return Object.entries(joinKeys).map(([name, keys]) => {
    const column = columnNamed(relation, name);
    const subject = `${displayName(column.name)} IN (${keys.length} join keys)`;
    const values = () => keys.map((key) => literal(column.type, key === null ? key : String(key)));
    return { subject, condition: exactOrFail(`apply ${subject}`, () => inList(semantics.valueOf(column), values())) };
  });
}

/** Gives the conditions to push down and records their verdicts. Fails if the backend cannot apply one exactly. */
export function exactConditions(dialect: Dialect, conjuncts: readonly Conjunct[], { profile }: Recording): Expr[] {
  const verdicts = conjuncts.map(({ subject, condition }) =>
    recordVerdict({ subject, ...pushFilter(condition, dialect) }),
  );
  profile.verdicts = [...profile.verdicts, ...verdicts];
  const inexact = verdicts.find(({ outcome }) => outcome !== "exact");
  if (!inexact) return conjuncts.map(({ condition }) => condition);
  throw new UserError(
    `The backend cannot apply ${inexact.subject} exactly: ${inexact.reason}`,
    "Leave it out of the filter, and put it in the query",
  );
}
