import { displayTable } from "../../../../rewrite/quote.ts";
import type { ColdRows } from "../../../catalog/manifest.ts";
import type { Consequences } from "../../reclaim.ts";
import { decidingColumns } from "../session/conditions.ts";
import { named, OF_TABLE } from "../session/database.ts";
import { hybridSchema } from "../session/names.ts";
import type { Table } from "../source/describe.ts";
import { guardNames } from "../source/guard.ts";

/** Describes the user's enabled triggers for this event. Oracle has no way to mute them for one session. */
export async function triggersOn({ db, name }: Table, event: "INSERT" | "DELETE"): Promise<string[]> {
  const rows = await db.rows(
    `SELECT owner, trigger_name FROM dba_triggers WHERE table_owner = :owner AND table_name = :name
       AND status = 'ENABLED' AND triggering_event LIKE '%${event}%' ORDER BY 1, 2`,
    named(name),
  );
  return rows
    .filter((row) => !guardNames(name).includes(String(row.trigger_name)))
    .map((row) => `trigger ${displayTable({ schema: String(row.owner), name: String(row.trigger_name) })} would fire`);
}

const OBSTACLES = `
  SELECT 'foreign key ' || f.constraint_name || ' on ' || f.owner || '.' || f.table_name || ' refers to them'
  FROM dba_constraints f JOIN dba_constraints k ON k.owner = f.r_owner AND k.constraint_name = f.r_constraint_name
  WHERE f.constraint_type = 'R' AND f.status = 'ENABLED' AND k.owner = :owner AND k.table_name = :name
  UNION ALL SELECT 'materialized view log ' || log_table || ' would pass the deletes on'
  FROM dba_mview_logs WHERE log_owner = :owner AND master = :name
  UNION ALL SELECT 'column ' || column_name || ' is GENERATED ALWAYS, so recall could not put them back'
  FROM dba_tab_identity_cols WHERE ${OF_TABLE} AND generation_type = 'ALWAYS'`;

const UNIQUE_COLUMNS = `
  SELECT 'unique index ' || i.index_name AS label, c.column_name FROM dba_indexes i
  JOIN dba_ind_columns c ON c.index_owner = i.owner AND c.index_name = i.index_name
  WHERE i.table_owner = :owner AND i.table_name = :name AND i.uniqueness = 'UNIQUE'
  UNION ALL SELECT 'constraint ' || k.constraint_name, c.column_name FROM dba_constraints k
  JOIN dba_cons_columns c ON c.owner = k.owner AND c.constraint_name = k.constraint_name
  WHERE k.owner = :owner AND k.table_name = :name AND k.constraint_type IN ('P', 'U') AND k.status = 'ENABLED'
  ORDER BY 1`;

/** The keys that reclaim weakens. A unique key with all deciding columns is safe: the guard refuses duplicates. */
async function weakerKeys({ db, name, columns }: Table, cold: ColdRows): Promise<string[]> {
  const rows = await db.rows(UNIQUE_COLUMNS, named(name));
  const deciding = decidingColumns(columns, cold);
  const unique = [...new Set(rows.map(({ label }) => String(label)))].filter((label) =>
    deciding.some(({ name }) => !rows.some((row) => row.label === label && row.column_name === name)),
  );
  const foreign = await db.texts(
    `SELECT 'foreign key ' || constraint_name FROM dba_constraints
     WHERE ${OF_TABLE} AND constraint_type = 'R' AND status = 'ENABLED' ORDER BY 1`,
    named(name),
  );
  return [...unique, ...foreign];
}

export async function consequencesOf(table: Table, cold: ColdRows): Promise<Consequences> {
  const { db, name } = table;
  return {
    obstacles: [...(await db.texts(OBSTACLES, named(name))), ...(await triggersOn(table, "DELETE"))],
    weakerConstraints: await weakerKeys(table, cold),
    readers: await db.texts(
      `SELECT DISTINCT LOWER(type) || ' ' || owner || '.' || name FROM dba_dependencies
       WHERE referenced_owner = :owner AND referenced_name = :name AND referenced_type = 'TABLE'
         AND type <> 'TRIGGER' AND owner <> :hybrid ORDER BY 1`,
      { ...named(name), hybrid: hybridSchema(name.schema) },
    ),
  };
}
