// Reads what the user says about a migration (--using, --renamed, --dropped), where the database cannot tell.

import { columnOf } from "../../connector/catalog/named-column.ts";
import { UserError } from "../../connector/errors.ts";
import type { Migration } from "../../connector/rdbms/schema-change.ts";
import { displayName } from "../../rewrite/quote.ts";
import { findOneColumn } from "../tiering/columns.ts";
import type { SourceJob, Version } from "../tiering/job.ts";

export interface Sync extends SourceJob {
  readonly migration: Migration;
  readonly version: Version;
  /** Whether any row has been reclaimed. If none has, the source table itself shows each row's new values. */
  readonly reclaimed: boolean;
}

export interface Hints {
  readonly using?: readonly string[];
  readonly renamed?: readonly string[];
  readonly dropped?: readonly string[];
}

const pairsOf = (entries: readonly string[], form: string): [string, string][] =>
  entries.map((entry) => {
    const [, name, value] = /^((?:"[^"]*"|[^="])+)=(.+)$/s.exec(entry) ?? [];
    if (name && value) return [name, value];
    throw new UserError(`"${entry}" cannot be read`, `Write it as ${form}`);
  });

export const readUsing = (job: Sync, { using = [] }: Hints): Map<string, string> =>
  new Map(pairsOf(using, "--using column=expression").map(([name, sql]) => [findOneColumn(job, name).name, sql]));

/** Maps each column's old name to its new one. A dropped column is left out. */
export function matchColumns(job: Sync, hints: Hints): Map<string, string> {
  const { source, migration, version } = job;
  const oldName = (text: string) => columnOf(version, job.rdbms.names.parseNames(text).join()).name;
  const renames = pairsOf(hints.renamed ?? [], "--renamed old=new");
  const said = new Map<string, string | undefined>([
    ...(hints.dropped ?? []).map((name) => [oldName(name), undefined] as const),
    ...renames.map(([old, now]) => [oldName(old), findOneColumn(job, now).name] as const),
  ]);
  if (migration.names && said.size > 0) {
    throw new UserError("This database knows which column is which", "Leave --renamed and --dropped out");
  }
  const present = source.columns.map(({ name }) => name);
  const unclaimed = present.filter((name) => ![...said.values(), ...(migration.added ?? [])].includes(name));
  const byName = (name: string) => (said.has(name) ? said.get(name) : unclaimed.find((now) => now === name));
  const names = new Map<string, string>();
  for (const [index, { name }] of version.columns.entries()) {
    const now = migration.names ? migration.names[index] : byName(name);
    if (now !== undefined) names.set(name, now);
  }
  // Columns keep their order, and new ones come last. Taking a rename for a drop would lose the cold rows' values.
  const misplaced = [...names].find(([, now], index) => now !== present[index])?.[0];
  const lost = version.columns.find(({ name }) => !names.has(name) && !said.has(name))?.name;
  const doubtful = migration.names ? undefined : ((present.length > names.size ? lost : undefined) ?? misplaced);
  if (doubtful === undefined) return names;
  const shown = displayName(doubtful);
  throw new UserError(
    `It is not known what became of column ${shown}`,
    `Say so with --renamed ${shown}=NEW or --dropped ${shown}`,
  );
}
