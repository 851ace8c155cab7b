import { displayName } from "../../rewrite/quote.ts";
import type { ColdRows } from "./manifest.ts";

/** The conditions that make a row cold, worded for people. A row need meet only one. */
export const coldConditions = ({ boundary, predicates }: ColdRows): string[] => [
  ...(boundary ? [`${displayName(boundary.column)} < ${boundary.below}`] : []),
  ...predicates,
];
