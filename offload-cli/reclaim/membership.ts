// Whether a table belongs to a family, and which of its rows then leave. Only the root's version records a family, so a
// table joins one as soon as it has a foreign key to it.
import type { ColdRows, Offloaded, RowIdentity } from "../../connector/catalog/manifest.ts";
import { UserError } from "../../connector/errors.ts";
import { type Dependants, type Dependence, type Family, familyOf } from "../../connector/rdbms/family.ts";
import { NO_ROWS } from "../../connector/rdbms/source.ts";
import { displayTable } from "../../rewrite/quote.ts";
import { sameTable, type TableName } from "../../rewrite/types.ts";
import { isAnyReclaimed } from "../tiering/chunks.ts";
import type { Job, SourceJob, Version } from "../tiering/job.ts";

/** A family, with the root's rows whose dependants leave. */
export interface Following {
  readonly family: Family;
  readonly rows: ColdRows;
}

/** The rows that may leave a member: those below a boundary of its own, and the dependants of cold rows. */
export interface Leaving {
  readonly own: ColdRows;
  readonly dependences: readonly Dependence[];
}

async function contentOf({ rdbms, folder }: Job, table: TableName): Promise<Offloaded | undefined> {
  const version = (await rdbms.catalog.find(table))?.version;
  const content = version === undefined ? undefined : (await folder.readManifest(version)).content;
  return content?.kind === "offloaded" ? content : undefined;
}

/** The families of which the job's table is a member, each with its root's reclaimed rows. */
export async function familiesAbove(job: Job): Promise<Following[]> {
  const references = (await job.rdbms.sources.references?.()) ?? [];
  const upwards = references.map((one) => ({ ...one, parent: one.child, child: one.parent }));
  const found: Following[] = [];
  for (const { table } of familyOf(upwards, job.table).members) {
    const content = await contentOf(job, table);
    if (content?.headsFamily) found.push({ family: familyOf(references, table), rows: content.reclaimed ?? NO_ROWS });
  }
  return found;
}

/** Whether a table has lost rows under its own name, which only `cutover` then changes. */
export const hasKeptName = async (source: SourceJob["source"], { expiring, chunks }: Offloaded): Promise<boolean> =>
  !source.cutover?.isDone && !expiring && (await isAnyReclaimed(source, chunks));

/** Whether all the roots have, so that a table which joins their families later keeps its name too. */
export async function haveKeptNames(job: Job, families: readonly Following[]): Promise<boolean> {
  for (const { root } of families.map(({ family }) => family)) {
    const [entry, content] = [await job.rdbms.catalog.find(root), await contentOf(job, root)];
    if (!entry || !content || !(await hasKeptName(await job.rdbms.sources.open(root, entry.tableId), content)))
      return false;
  }
  return families.length > 0;
}

export const nameRoots = (families: readonly Following[]): string =>
  families.map(({ family }) => displayTable(family.root)).join(" and ");

/** The ways in which a member's rows depend on the roots' rows. */
export const dependencesOf = (table: TableName, families: readonly Following[]): Dependence[] =>
  families.flatMap((following) => {
    const { root, members } = following.family;
    const references = members.find((member) => sameTable(member.table, table))?.references ?? [];
    return references.map((reference) => ({
      reference,
      parentRows: sameTable(reference.parent, root) ? following.rows : dependencesOf(reference.parent, [following]),
    }));
  });

/** The columns that together decide whether a row is a dependant. */
export const referringColumns = (dependences: readonly Dependence[]): string[] => [
  ...new Set(dependences.flatMap(({ reference }) => reference.childColumns)),
];

/** Rows that share an identity are thawed together, so they must all leave or all stay. */
export const leavesInGroups = ({ unique, columns }: RowIdentity, dependences: readonly Dependence[]): boolean =>
  unique || referringColumns(dependences).every((name) => columns.includes(name));

export function checkIdentity({ shown }: Job, { content }: Version, dependences: readonly Dependence[]): void {
  const { identity } = content;
  if (!identity)
    throw new UserError(
      `The cold rows of ${shown} are read-only, so they cannot follow the rows that they refer to`,
      `Run tierline offload -t ${shown} --writable -x`,
    );
  if (leavesInGroups(identity, dependences)) return;
  throw new UserError(
    `${shown} has no unique key, and was not offloaded by the foreign keys that it now follows`,
    "Recall it, or its family, and offload the family again",
  );
}

export function dependantsIn({ source, shown }: SourceJob): Dependants {
  if (source.dependants) return source.dependants;
  throw new Error(`${shown} belongs to a family, but its database cannot find dependants`);
}

/** With `fix`, the dependants are those of the parents that are cold now, whatever is written later. */
export async function rowsLeaving(
  job: SourceJob,
  { own, dependences }: Leaving,
  how: "rows" | "fix",
): Promise<ColdRows> {
  const { predicates } = await dependantsIn(job)[how](dependences);
  return { ...own, predicates: [...own.predicates, ...predicates] };
}
