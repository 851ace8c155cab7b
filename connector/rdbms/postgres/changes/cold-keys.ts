// The keys by which a write can meet a reclaimed row: the identity, each unique index, and each foreign key. Before such a
// write, the rows that it could meet are thawed, and PostgreSQL's own constraint then decides.

import { createHash } from "node:crypto";
import { quoteName } from "../../../../rewrite/quote.ts";
import type { Column } from "../../../../rewrite/types.ts";
import type { RowIdentity } from "../../../catalog/manifest.ts";
import type { KeyComparison } from "../../family.ts";
import { columnsIn, replaceColumns } from "../session/conditions.ts";
import { FAMILY } from "../session/family.ts";
import { columnNames, KEY_COMPARISONS } from "../session/foreign-keys.ts";
import { columnOf, type Relation, type Table } from "../source/describe.ts";

export interface KeyPart {
  /** A column or an expression, in SQL. */
  readonly value: string;
  readonly type: string;
  /** A COLLATE clause, or nothing. */
  readonly collate: string;
  readonly equals: string;
}

export interface ColdKey {
  /** Names the key's filter and its functions. Keys that hash alike share one, which outlives a rename. */
  readonly number: number;
  readonly parts: readonly KeyPart[];
  /** Whether nulls are equal to each other, as in a key with NULLS NOT DISTINCT. */
  readonly matchesNulls: boolean;
}

export interface ForeignKey {
  readonly name: string;
  /** The table with the constraint, and the one that it refers to, as SQL. */
  readonly child: string;
  readonly parent: string;
  readonly childColumns: readonly string[];
  readonly parentColumns: readonly string[];
  readonly comparisons: readonly KeyComparison[];
}

/** One end of a foreign key that lies in the offloaded table, and the other end, whose writes must look for its rows. */
export interface KeyLink {
  readonly key: ColdKey;
  readonly foreignKey: ForeignKey;
  readonly otherEnd: "child" | "parent";
}

export interface ColdKeys {
  /** Absent where the identity is the whole table. */
  readonly identity: ColdKey | undefined;
  readonly unique: readonly ColdKey[];
  /** Those of them that hold for every row of the table, unlike that of a partial index or of one partition's own. */
  readonly whole: readonly ColdKey[];
  /** The keys of partial indexes without their conditions. They constrain nothing, but a search by one can skip the files. */
  readonly searched: readonly ColdKey[];
  readonly links: readonly KeyLink[];
}

const INTEGERS = ["smallint", "integer", "bigint"];
const HASHABLE = new RegExp(
  `^(${INTEGERS.join("|")}|numeric|real|double precision|text|character varying|bpchar|(.*\\.)?citext|uuid|bytea|boolean|inet|jsonb|date|time(stamp)? with(out)? time zone)$`,
);

/** The type in which a part is passed around. All integers hash alike, so a key may be widened. */
export const passedType = ({ type }: KeyPart): string => (INTEGERS.includes(type) ? "bigint" : type);

/**
 * SQL for a key's hash, given its values. A part whose hash could change with a restore or a rename, as an enum's does,
 * is left out, which only makes the filter match more.
 */
export function keyHash({ parts }: ColdKey, values: readonly string[]): string {
  const hashed = parts.flatMap((part, index) =>
    HASHABLE.test(part.type) ? `(${values[index]})::${passedType(part)} ${part.collate}` : [],
  );
  return `hash_record_extended(ROW(${hashed.join(", ")}), 0)`;
}

/** `fields` gives each column its name in the manifest. */
async function keyOf(parts: readonly KeyPart[], fields: ReadonlyMap<string, string>, matchesNulls = false) {
  const stable: unknown[] = [matchesNulls];
  for (const part of parts)
    stable.push(await replaceColumns(part.value, (name) => fields.get(name)), passedType(part), part.collate);
  return {
    number: createHash("sha256").update(JSON.stringify(stable)).digest().readUInt32BE() >>> 1,
    parts,
    matchesNulls,
  };
}

const baseType = (type: string) => `(
  WITH RECURSIVE under (type, depth) AS (
    SELECT ${type}, 0 UNION ALL SELECT typbasetype, depth + 1 FROM under JOIN pg_type ON pg_type.oid = type AND typtype = 'd')
  SELECT format_type(type, -1) FROM under ORDER BY depth DESC LIMIT 1)`;

/** Only a nondeterministic collation bears on equality. */
const collateClause = (collation: string) =>
  `coalesce((SELECT 'COLLATE ' || oid::regcollation FROM pg_collation WHERE oid = ${collation} AND NOT collisdeterministic), '')`;

const operatorName = (operator: string) =>
  `(SELECT format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname) FROM pg_operator WHERE oid = ${operator})`;

const UNIQUE_INDEXES = `
  SELECT indnullsnotdistinct AS "matchesNulls", pg_get_expr(indpred, indrelid) AS condition,
    indpred IS NULL AND indisvalid AND indrelid = $1::regclass AS "isWhole", (
    SELECT json_agg(json_build_object(
      'value', pg_get_indexdef(indexrelid, place + 1, false), 'type', ${baseType("coalesce(own.atttypid, part.atttypid)")},
      'collate', ${collateClause("indcollation[place]")},
      'equals', ${operatorName(`(SELECT amopopr FROM pg_opclass JOIN pg_amop ON amopfamily = opcfamily
        WHERE pg_opclass.oid = indclass[place] AND amoplefttype = opcintype AND amoprighttype = opcintype AND amopstrategy = 3)`)}) ORDER BY place)
    FROM generate_series(0, indnkeyatts - 1) place JOIN pg_attribute part ON part.attrelid = indexrelid AND part.attnum = place + 1
      LEFT JOIN pg_attribute own ON own.attrelid = indrelid AND own.attnum = indkey[place]) AS parts
  FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid
  WHERE indrelid IN ${FAMILY} AND indisunique AND indisready AND NOT relispartition ORDER BY indexrelid`;

type UniqueIndex = Omit<ColdKey, "number"> & { readonly condition: string | null; readonly isWhole: boolean };

const EQUALS = "OPERATOR(pg_catalog.=)";

/** A partial index's condition as a part of its key. It is null for a row outside the index, which so meets no other. */
const conditionPart = (condition: string): KeyPart => ({
  value: `nullif(${condition}, false)`,
  type: "boolean",
  collate: "",
  equals: EQUALS,
});

type LinkRow = ForeignKey & { otherEnd: KeyLink["otherEnd"]; equals: string[]; collate: string[] };

/** A key from the table to itself is listed twice, once for each end. */
export const readForeignKeys = ({ db, sql }: Relation): Promise<LinkRow[]> =>
  db.select(
    `SELECT conname AS name, conrelid::regclass AS child, confrelid::regclass AS parent, other AS "otherEnd",
            ${columnNames("conrelid", "conkey")} AS "childColumns", ${columnNames("confrelid", "confkey")} AS "parentColumns",
            ${KEY_COMPARISONS} AS comparisons,
            ARRAY(SELECT ${operatorName("operator")} FROM unnest(CASE other WHEN 'child' THEN conppeqop ELSE conffeqop END) operator) AS equals,
            ARRAY(SELECT (SELECT ${collateClause("attcollation")} FROM pg_attribute WHERE attrelid = confrelid AND attnum = number)
                  FROM unnest(confkey) number) AS collate
     FROM pg_constraint, LATERAL (VALUES ('child', confrelid), ('parent', conrelid)) ends (other, own)
     WHERE contype = 'f' AND conparentid = 0 AND own IN ${FAMILY} ORDER BY pg_constraint.oid, other`,
    [sql],
  );

/** Keys on a column that the files do not have yet are left out. */
export async function readColdKeys(
  table: Table,
  identity: RowIdentity,
  stored: readonly Pick<Column, "name" | "field">[],
): Promise<ColdKeys> {
  const fields = new Map(stored.map(({ name, field }) => [name, field]));
  const plain = (name: string, equals = EQUALS, collate = "") => ({
    value: quoteName(name),
    type: columnOf(table, name).base,
    collate,
    equals,
  });
  const isStored = async (parts: readonly KeyPart[]) =>
    (await columnsIn(parts.map(({ value }) => value).join(", "))).every((name) => fields.has(name));
  const unique: ColdKey[] = [];
  const whole: ColdKey[] = [];
  const searched: ColdKey[] = [];
  for (const { parts, matchesNulls, condition, isWhole } of await table.db.select<UniqueIndex>(UNIQUE_INDEXES, [
    table.sql,
  ])) {
    if (!(await isStored(parts))) continue;
    const narrowed = condition ? [...parts, conditionPart(condition)] : parts;
    const enforced = (await isStored(narrowed)) ? narrowed : parts;
    const key = await keyOf(enforced, fields, matchesNulls);
    unique.push(key);
    if (isWhole) whole.push(key);
    if (enforced !== parts) searched.push(await keyOf(parts, fields, matchesNulls));
  }
  const links: KeyLink[] = [];
  for (const { otherEnd, equals, collate, ...foreignKey } of await readForeignKeys(table)) {
    const own = otherEnd === "child" ? foreignKey.parentColumns : foreignKey.childColumns;
    const parts = own.map((name, index) => plain(name, equals[index], collate[index]));
    if (await isStored(parts)) links.push({ key: await keyOf(parts, fields), foreignKey, otherEnd });
  }
  const identityParts = identity.columns.map((name) => plain(name));
  return {
    identity: identityParts.length > 0 ? await keyOf(identityParts, fields) : undefined,
    unique,
    whole,
    searched,
    links,
  };
}

export const distinctKeys = (keys: readonly (ColdKey | undefined)[]): ColdKey[] => [
  ...new Map(keys.flatMap((key) => (key ? [[key.number, key] as const] : []))).values(),
];

export const allKeys = ({ identity, unique, searched, links }: ColdKeys): ColdKey[] =>
  distinctKeys([identity, ...unique, ...searched, ...links.map(({ key }) => key)]);

/** Describes the constraints that thawing cannot keep across both tiers. */
export const unkeptConstraints = ({ db, sql }: Relation): Promise<string[]> =>
  db.texts(
    `SELECT format('exclusion constraint %I on %s', conname, conrelid::regclass) FROM pg_constraint
     WHERE contype = 'x' AND conrelid IN ${FAMILY}
     UNION SELECT format('foreign key %I on %s, as this role may not put a trigger on %s', conname, conrelid::regclass, other::regclass)
     FROM pg_constraint, LATERAL (VALUES (conrelid, confrelid), (confrelid, conrelid)) ends (own, other)
     WHERE contype = 'f' AND conparentid = 0 AND own IN ${FAMILY} AND NOT has_table_privilege(other, 'TRIGGER') ORDER BY 1`,
    [sql],
  );
