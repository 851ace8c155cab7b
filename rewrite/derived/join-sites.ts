// The parts of a FROM clause within which tables may be joined in any order.

import type { Expr, Select, Source } from "../backend-tree.ts";
import { and, conjunctsOf, isTruth } from "../expressions/logic.ts";
import { TRUE } from "../expressions/nodes.ts";
import { leavesOf } from "../transform.ts";

/** Sources that are joined by inner joins alone, with all their conditions. */
interface Region {
  readonly sources: readonly Source[];
  readonly conditions: readonly Expr[];
}

/** A place where the stored join may stand. `rebuild` gives the whole select with another region there. */
export interface Site extends Region {
  rebuild(region: Region): Select;
}

function regionOf(sources: readonly Source[], where: readonly Expr[]): Region {
  const parts = sources.map((source) =>
    source.kind === "join" && source.join === "inner"
      ? regionOf([source.left, source.right], [source.on])
      : { sources: [source], conditions: [] },
  );
  return {
    sources: parts.flatMap((part) => part.sources),
    conditions: [...parts.flatMap((part) => part.conditions), ...where.flatMap(conjunctsOf)].filter(
      (condition) => !isTruth(condition, true),
    ),
  };
}

/** A source holds conditions only in a join, so one alone is joined with a single row of this alias. */
function asSource({ sources, conditions }: Region, alias: string): Source {
  const on = and(conditions);
  const joined = sources.reduce((left, right) => ({ kind: "join", join: "inner", left, right, on: TRUE }));
  if (isTruth(on, true)) return joined;
  if (joined.kind === "join" && sources.length > 1) return { ...joined, on };
  const oneRow: Source = { kind: "query", alias, branches: [{ outputs: [TRUE], from: [], where: [] }] };
  return { kind: "join", join: "inner", left: joined, right: oneRow, on };
}

/** A site, and those on either side of its outer joins. */
function* sitesWithin(site: Site): Generator<Site> {
  yield site;
  for (const join of site.sources.filter((source) => source.kind === "join")) {
    for (const side of ["left", "right"] as const) {
      const rebuild = (region: Region) => {
        const replaced = { ...join, [side]: asSource(region, aliasFor("once", leavesOf(join[side]))) };
        return site.rebuild({ ...site, sources: site.sources.map((source) => (source === join ? replaced : source)) });
      };
      yield* sitesWithin({ ...regionOf([join[side]], []), rebuild });
    }
  }
}

/** A new alias for what takes these sources' place. No reader's alias starts with an underscore. */
export const aliasFor = (role: string, sources: readonly { readonly alias: string }[]): string =>
  `_${role}_${sources[0]?.alias}`;

export const sitesOf = (select: Select): Generator<Site> =>
  sitesWithin({
    ...regionOf(select.from, select.where),
    rebuild: ({ sources, conditions }) => ({ ...select, from: sources, where: conditions }),
  });
