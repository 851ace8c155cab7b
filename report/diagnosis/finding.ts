import { quoteShell } from "../../rewrite/quote.ts";
import type { QueryProfile } from "../profile.ts";
import type { Scan } from "../scans.ts";
import type { Party, TimeSplit } from "./time-split.ts";

/** One reason for the time that a party took, and what to do about it. */
export interface Finding {
  readonly cause: string;
  /** What happened, as a clause that can follow the headline's colon. */
  readonly says: string;
  readonly step: string;
  readonly command?: string | undefined;
}

export interface Facts extends TimeSplit {
  readonly query: QueryProfile;
  readonly party: Party;
  /** The query's scans, the longest first. */
  readonly scans: readonly Scan[];
}

export interface Rule {
  /** The parties whose time the rule can explain. */
  readonly parties: readonly Party[];
  find(facts: Facts): Finding | undefined;
}

/** Fewer rows than this are not worth advice. */
export const MANY_ROWS = 10_000;

/** Makes a rule from a test of one scan. The rule reports the longest scan that the test fits. */
export const ofScan =
  (find: (scan: Scan, facts: Facts) => Finding | undefined): Rule["find"] =>
  (facts) =>
    facts.scans.flatMap((scan) => find(scan, facts) ?? [])[0];

/** A command to suggest. It has no -x, so that pasting it only prints a plan. */
export const tierline = (...words: readonly string[]): string =>
  ["tierline", ...words.map((word) => (/^[\w.,-]+$/.test(word) ? word : quoteShell(word)))].join(" ");
