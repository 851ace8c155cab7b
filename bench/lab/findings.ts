import { type Finding, formatMs, versus } from "./harness.ts";

/** A finding that gives our time as a multiple of the peer's. */
export const timeBeside = (name: string, ours: number, peer: string, theirs: number): Finding => ({
  name,
  figures: versus(ours, peer, theirs),
  value: ours / theirs,
  unit: "x",
});

/** A finding for work that has no peer to compare with. */
export const timeAlone = (name: string, ms: number): Finding => ({
  name,
  figures: `${formatMs(ms)} ms`,
  value: ms / 1000,
  unit: " s",
});

export const ofOneRun = (finding: Finding): Finding => ({ ...finding, figures: `${finding.figures}; one run` });
