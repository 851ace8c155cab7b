// Gathers what a switch depends on, and carries it out.

import { createHmac } from "node:crypto";
import { join } from "node:path";
import { displayTable, quoteTable } from "../../../../rewrite/quote.ts";
import { sameTable, type TableName } from "../../../../rewrite/types.ts";
import { DataFolder } from "../../../catalog/data-folder.ts";
import { baseTablesOf, type Derived } from "../../../catalog/derived.ts";
import type { Manifest } from "../../../catalog/manifest.ts";
import { UserError } from "../../../errors.ts";
import { writePublicFile } from "../../../public-files.ts";
import { loadSecret } from "../../../secret.ts";
import { switchSetting, wholeSetting } from "../../../settings.ts";
import { findEntry, listDerived, named, ruleMode } from "../catalog/catalog.ts";
import type { Database, Statement } from "../session/database.ts";
import { hybridName } from "../session/names.ts";
import { markStatements } from "../source/column-marks.ts";
import { aggregateNames, defaultAggregates, partsName, summaryViews } from "./aggregate-views.ts";
import { joinView } from "./join-view.ts";
import { dropStatements, publishStatements, type Situation } from "./publish.ts";
import { readersOf, readSchema, type SchemaState } from "./schema-state.ts";
import { locationFiles } from "./statements.ts";
import { tableView } from "./table-view.ts";
import type { Base, Site, View } from "./view.ts";
import { type Copies, copyStatements, planCopies } from "./view-copies.ts";

const DEFAULT_BUCKETS = 4;
const MOST_BUCKETS = 64;

/** What is to be done, worked out from the dictionary. Making it changes nothing. */
interface Change {
  readonly statements: readonly Statement[];
  apply(): Promise<void>;
}

function siteOf({ admin, settings }: Database): Site {
  const { environment } = settings;
  return {
    admin,
    buckets: Math.max(1, wholeSetting(environment, "OFFLOAD_ORACLE_BUCKETS", DEFAULT_BUCKETS, MOST_BUCKETS)),
    runLengths: !switchSetting(environment, "OFFLOAD_ORACLE_NO_RUN_LENGTHS"),
    // Readers have the directories, so one who knew a file's name could make an external table of it, past the view.
    locationName: (external) => createHmac("sha256", loadSecret(settings)).update(quoteTable(external)).digest("hex"),
  };
}

async function baseOf(db: Database, manifest: Manifest, presentedRows?: number): Promise<Base> {
  const { table, content, distinct } = manifest;
  if (content.kind === "presented") {
    // What others have passed on is theirs to take back, so it is not granted again.
    const readers = new Map([[db.admin, false], ...(await readersOf(db, hybridName(table), "AND grantor = :owner"))]);
    return { manifest, rows: presentedRows ?? Math.max(1, ...Object.values(distinct)), degree: "1", readers };
  }
  const [degree = "1"] = await db.texts(
    "SELECT TRIM(degree) FROM dba_tables WHERE owner = :owner AND table_name = :name",
    named(table),
  );
  const rows = content.chunks.reduce((total, { checksum }) => total + checksum.rows, 0);
  return {
    manifest,
    rows,
    degree,
    readers: new Map([[table.schema, true], [db.admin, false], ...(await readersOf(db, table))]),
  };
}

export async function currentManifest(db: Database, table: TableName): Promise<Manifest> {
  const version = (await findEntry(db, table))?.version;
  if (version) return new DataFolder(db.settings.data).readManifest(version);
  throw new UserError(`${displayTable(table)} is not an offloaded or presented table`, "Offload or present it first");
}

/** `next` stands in for its table's current version. */
async function derivedViews(db: Database, site: Site, derived: Derived, next?: Base): Promise<View[]> {
  const bases: Base[] = [];
  for (const table of baseTablesOf(derived)) {
    bases.push(
      next && sameTable(table, next.manifest.table) ? next : await baseOf(db, await currentManifest(db, table)),
    );
  }
  const { definition } = derived;
  if (definition.kind === "join") return [joinView(site, bases, derived, definition)];
  return summaryViews(site, bases[0] as Base, derived, definition);
}

async function changeOf(
  db: Database,
  names: readonly TableName[],
  views: readonly View[],
  plan: (situation: Situation) => Statement[],
): Promise<Change> {
  const site = siteOf(db);
  const states = new Map<string, SchemaState>();
  for (const schema of new Set(names.map(({ schema }) => schema))) states.set(schema, await readSchema(db, schema));
  const stateOf = (schema: string) => states.get(schema) as SchemaState;
  const statements = plan({ site, rules: await ruleMode(db, names[0]), stateOf });
  const folder = join(db.settings.home, "locations");
  return {
    statements,
    async apply() {
      // They outlive their external tables, for a standby that lags and a database that is restored.
      for (const { name, external } of views) {
        if (!external || stateOf(name.schema).objects.has(external.name.name)) continue;
        for (const [file, location] of locationFiles(site, name, external)) {
          await writePublicFile(join(folder, file), `${JSON.stringify(location, null, 2)}\n`);
        }
      }
      await db.run(statements);
    },
  };
}

const namesOf = (views: readonly { name: TableName }[]) => views.map(({ name }) => name);

const copyNames = ({ wanted, unwanted }: Copies) => [...namesOf(wanted), ...unwanted];

/** To this version: the hybrid view, its aggregates, and the joins, summaries and views that stand on it. */
export async function publishing(db: Database, manifest: Manifest, presentedRows?: number): Promise<Change> {
  const [site, base] = [siteOf(db), await baseOf(db, manifest, presentedRows)];
  const derived = defaultAggregates(site, base);
  for (const one of await listDerived(db)) {
    if (baseTablesOf(one).some((table) => sameTable(table, manifest.table)))
      derived.push(...(await derivedViews(db, site, one, base)));
  }
  const table = tableView(site, base);
  const views = [table, ...derived];
  const offloaded = manifest.content.kind === "offloaded";
  const copies = await planCopies(db, offloaded ? { entering: manifest.table } : {});
  const columns = manifest.columns.map(({ name }) => name);
  return changeOf(db, [...namesOf(views), ...copyNames(copies)], views, (situation) => {
    // Later, a column without a mark is not the one that was offloaded, and only schema-sync may give it one.
    const isFirst = offloaded && !situation.stateOf(table.name.schema).markers.has(table.name.name);
    return [
      ...(isFirst ? markStatements(manifest.table, columns) : []),
      ...publishStatements(situation, table, derived, namesOf(copies.wanted)),
      ...copyStatements(situation, copies, { done: table.name.schema }),
    ];
  });
}

export async function presenting(db: Database, derived: Derived): Promise<Change> {
  const views = await derivedViews(db, siteOf(db), derived);
  return changeOf(db, namesOf(views), views, (situation) => publishStatements(situation, undefined, views));
}

export const copying = (db: Database, copies: Copies, again = false): Promise<Change> =>
  changeOf(db, copyNames(copies), [], (situation) => copyStatements(situation, copies, { again }));

const dropping = (db: Database, views: readonly TableName[]) =>
  changeOf(db, views, [], (situation) => dropStatements(situation, views));

export const droppingDerived = (db: Database, derived: Derived): Promise<Change> =>
  dropping(db, [partsName(derived), hybridName(derived.name)]);

export const droppingTable = (db: Database, table: TableName): Promise<Change> =>
  dropping(db, [...aggregateNames(table), hybridName(table)]);
