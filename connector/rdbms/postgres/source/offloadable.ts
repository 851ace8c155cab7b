import { displayTable, quoteTable, quoteText } from "../../../../rewrite/quote.ts";
import { UserError } from "../../../errors.ts";
import type { Database } from "../session/database.ts";
import { FAMILY } from "../session/family.ts";
import { helperName, type Owner } from "../session/names.ts";

export async function checkOffloadable(db: Database, owner: Owner): Promise<void> {
  const [sql, shown] = [quoteTable(owner.table), displayTable(owner.table)];
  if (!(await db.exists(sql))) {
    throw new UserError(`Table ${shown} does not exist`, "Check its name, and the database in OFFLOAD_RDBMS");
  }
  const any = (condition: string) => `EXISTS (SELECT FROM pg_class WHERE oid IN ${FAMILY} AND ${condition})`;
  const refusals = [
    ["relkind NOT IN ('r', 'p')", "is not a table", "Name an ordinary or a partitioned table"],
    ["relispartition", "is a partition", "Name its partitioned table, and choose it with --partition-names"],
    ["NOT pg_has_role(relowner, 'USAGE')", "belongs to another role", "Connect as its owner or as a superuser"],
    [
      "relnamespace::regnamespace::text ~ '^(pg_|tierline$|information_schema$)'",
      "is a system table",
      "Name one of your own",
    ],
    [any("relkind = 'f'"), "has a foreign table as a partition", "Detach that partition"],
    [
      "relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE oid IN (inhrelid, inhparent))",
      "takes part in table inheritance, which hides where its rows lie",
      "Use declarative partitioning, or ALTER TABLE ... NO INHERIT",
    ],
    [
      `EXISTS (SELECT FROM pg_trigger WHERE tgrelid = pg_class.oid AND tgfoid::regproc::text = 'tierline.refuse_write'
               AND position(${quoteText(owner.tableId)}::bytea IN tgargs) = 0)`,
      "was offloaded under another name",
      "Rename it back; tierline.tables lists the names",
    ],
    [
      `(SELECT bool_and(refobjid <> pg_class.oid) FROM pg_rewrite JOIN pg_depend ON objid = pg_rewrite.oid
        WHERE classid = 'pg_rewrite'::regclass AND ev_class = (
          SELECT oid FROM pg_class WHERE relname = $2 AND relnamespace = to_regnamespace('tierline')))`,
      "is not the table that was offloaded under this name",
      "Give the offloaded table its name back",
    ],
  ] as const;
  const cases = refusals.map(([condition], index) => `WHEN ${condition} THEN ${index}`);
  const found = await db.text(`SELECT CASE ${cases.join(" ")} END FROM pg_class WHERE oid = $1::regclass`, [
    sql,
    helperName(owner, "gate"),
  ]);
  const refusal = refusals[Number(found)];
  if (refusal) throw new UserError(`${shown} ${refusal[1]}`, refusal[2]);
}
