import type { Query } from "../plan/nodes.ts";
import type { RuleContext } from "./context.ts";
import { decorrelate } from "./decorrelate.ts";
import { divideLate } from "./divide-late.ts";
import { expandAverages } from "./expand-averages.ts";
import { expandRowComparisons } from "./expand-row-comparisons.ts";
import { filterShared } from "./filter-shared.ts";
import { foldIntegers } from "./fold-integers.ts";
import { fuseAggregates } from "./fuse-aggregates.ts";
import { groupSetOperations } from "./group-set-operations.ts";
import { guardValues } from "./guard-values.ts";
import { inlineProjections } from "./inline-projections.ts";
import { limitNumberedRows } from "./limit-numbered-rows.ts";
import { numberFirstRows } from "./number-first-rows.ts";

import { pruneColumns } from "./prune-columns.ts";
import { pushFilters } from "./push-filters.ts";
import { sortLate } from "./sort-late.ts";
import { splitOr } from "./split-or.ts";
import { uniteOrJoins } from "./unite-or-joins.ts";

type Rule = (statement: Query, context: RuleContext) => Query;

/** These only tidy a statement, so PostgreSQL would plan the result as it does the original. */
const TIDYING_RULES: readonly Rule[] = [
  inlineProjections,
  pruneColumns,
  foldIntegers,
  guardValues,
  splitOr,
  groupSetOperations,
  pushFilters,
  limitNumberedRows,
];

/** These give the backend more that it can do. */
const RESHAPING_RULES: readonly Rule[] = [
  expandRowComparisons,
  fuseAggregates,
  sortLate,
  numberFirstRows,
  decorrelate,
  expandAverages,
  inlineProjections,
  divideLate,
  inlineProjections,
  uniteOrJoins,
  pushFilters,
  filterShared,

  pruneColumns,
];

/** Each gives a statement that means the same. */
export const RULES: readonly Rule[] = [...TIDYING_RULES, ...RESHAPING_RULES];

const applying =
  (rules: readonly Rule[]): Rule =>
  (statement, context) =>
    rules.reduce((query, rule) => rule(query, context), statement);

export const tidy = applying(TIDYING_RULES);
export const reshape = applying(RESHAPING_RULES);
