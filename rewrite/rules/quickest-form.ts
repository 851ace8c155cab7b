import type { Select } from "../backend-tree.ts";
import type { TableRows } from "../cold/estimate.ts";
import type { Dialect } from "../print/dialect.ts";
import { mapSelects } from "../transform.ts";
import { finestGroupsFirst } from "./finest-groups-first.ts";
import { groupFirst } from "./group-first.ts";
import { hideCalendarYears } from "./hide-calendar-years.ts";
import { mergeRanges } from "./merge-ranges.ts";

type Rule = (select: Select, tableRows: TableRows, dialect: Dialect) => Select;

const RULES: readonly Rule[] = [mergeRanges, finestGroupsFirst, groupFirst, hideCalendarYears];

/** The same select, or one from which the backend gives the same rows sooner. */
export const quickestForm: Rule = (select, tableRows, dialect) =>
  RULES.reduce((tree, rule) => mapSelects(tree, (each) => rule(each, tableRows, dialect)), select);
