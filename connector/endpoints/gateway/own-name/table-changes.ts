// Reads from a statement of DDL what it does to the tables that are cut over, beyond what it does to their heaps.
import type { AlterTableCmd, ColumnDef, Constraint, Node, RangeVar } from "libpg-query";
import { printExpression } from "../../../../rewrite/postgres/parse.ts";
import { nameAsWritten } from "../../../../rewrite/postgres/relations.ts";
import { bodyOf, findAll, kindOf, namesOf, syntaxKey } from "../../../../rewrite/postgres/syntax.ts";
import type { Alteration, Reference, TableChange } from "../../../rdbms/postgres/migration/table-change.ts";
import { type Facts, functionOf, ownTable } from "./facts.ts";
import { listedRelations, storedRelations } from "./utilities.ts";

/** These change nothing that Tierline's objects depend on. */
const OF_THE_HEAP_ALONE =
  /^AT_((Set|Reset)(Rel)?Options|Set(Statistics|Storage|Compression|TableSpace|(Un)?Logged|AccessMethod)|ClusterOn|DropCluster|ReplicaIdentity|(En|Dis)able\w*(Trig|Rule)\w*|(At|De)tachPartition\w*)$/;
const FREE_COLUMNS = ["AT_DropColumn", "AT_AlterColumnType"];
const SERIAL = /^(small|big)?serial[248]?$/;

const constraintsOf = (column: ColumnDef | undefined): Constraint[] =>
  (column?.constraints ?? []).flatMap((node) => bodyOf(node, "Constraint") ?? []);

function retypedBy({ name = "", def }: AlterTableCmd): Alteration["retyped"][number] {
  const { typeName, raw_default: using } = bodyOf(def, "ColumnDef") ?? {};
  const cast = bodyOf(using, "TypeCast");
  const value = cast && syntaxKey(cast.typeName) === syntaxKey(typeName) ? cast.arg : using;
  return {
    column: name,
    nullOfType: printExpression({ TypeCast: { arg: { A_Const: { isnull: true } }, typeName } }),
    isComputed: !!value && namesOf(bodyOf(value, "ColumnRef")?.fields).join(".") !== name,
  };
}

/** Whether a new column gets a value of its own in each old row. */
function variesByRow(column: ColumnDef | undefined, facts: Facts): boolean {
  return (
    SERIAL.test(namesOf(column?.typeName?.names).at(-1) ?? "") ||
    constraintsOf(column).some(
      ({ contype, raw_expr }) =>
        contype === "CONSTR_IDENTITY" ||
        contype === "CONSTR_GENERATED" ||
        (contype === "CONSTR_DEFAULT" &&
          findAll(raw_expr, "FuncCall").some((call) => functionOf(facts, call).isVolatile)),
    )
  );
}

function referencesIn(statement: Node, child: RangeVar | undefined, facts: Facts): Reference[] {
  return findAll(statement, "Constraint").flatMap(({ pktable, fk_attrs, pk_attrs }) => {
    const parent = ownTable(facts, pktable);
    if (!parent) return [];
    const key = pk_attrs ? namesOf(pk_attrs) : parent.primaryKey;
    const isAdded = child && fk_attrs && "AlterTableStmt" in statement;
    return { parent, ...(isAdded && { rows: { child: nameAsWritten(child), columns: namesOf(fk_attrs), key } }) };
  });
}

const NO_ALTERATION = {
  freesColumns: false,
  retyped: [],
  dropped: [],
  adds: false,
  addsVarying: false,
  isRename: false,
};

/** The files' rows are read under copies of the policies, and a new trigger must not fire for a thaw. */
function attachmentChangeOf(statement: Node, facts: Facts): TableChange | undefined {
  const tag = {
    CreatePolicyStmt: "CREATE POLICY",
    AlterPolicyStmt: "ALTER POLICY",
    CreateTrigStmt: "CREATE TRIGGER",
    DropStmt: bodyOf(statement, "DropStmt")?.removeType === "OBJECT_POLICY" ? "DROP POLICY" : undefined,
  }[kindOf(statement) as string];
  const table = tag && ownTable(facts, [...storedRelations(statement), ...listedRelations(statement)][0]);
  if (!tag || !table) return undefined;
  return {
    tag,
    references: [],
    ...(tag === "CREATE TRIGGER" ? { muted: table } : { altered: { ...NO_ALTERATION, table } }),
  };
}

export const tableChangeOf = (statement: Node, facts: Facts): TableChange | undefined =>
  attachmentChangeOf(statement, facts) ?? shapeChangeOf(statement, facts);

function shapeChangeOf(statement: Node, facts: Facts): TableChange | undefined {
  const [alter, rename, index, drop, moved] = [
    bodyOf(statement, "AlterTableStmt"),
    bodyOf(statement, "RenameStmt"),
    bodyOf(statement, "IndexStmt"),
    bodyOf(statement, "DropStmt"),
    bodyOf(statement, "AlterObjectSchemaStmt"),
  ];
  const table = ownTable(facts, (alter ?? rename ?? index ?? moved)?.relation);
  const references = referencesIn(statement, alter?.relation, facts);
  const none = { tag: alter ? "ALTER TABLE" : "CREATE TABLE", references };
  if (drop?.removeType === "OBJECT_TABLE") {
    const tables = listedRelations(statement).flatMap((relation) => ownTable(facts, relation) ?? []);
    const dropped = { tables, cascades: drop.behavior === "DROP_CASCADE" };
    return tables.length > 0 ? { ...none, tag: "DROP TABLE", dropped } : undefined;
  }
  if (!table || alter?.objtype === "OBJECT_VIEW") return references.length > 0 ? none : undefined;
  if (moved || rename?.renameType === "OBJECT_TABLE") return { ...none, tag: "ALTER TABLE", renamed: table };
  if (index) {
    const { unique = false, concurrent = false, idxname } = index;
    const checked = { table, isConcurrent: concurrent, followsKeys: unique };
    return unique || !idxname ? { ...none, tag: "CREATE INDEX", checked } : undefined;
  }
  const checked = { table, isConcurrent: false, followsKeys: false };
  if (rename?.renameType === "OBJECT_COLUMN")
    return { ...none, tag: "ALTER TABLE", altered: { ...NO_ALTERATION, table, isRename: true } };
  const commands = findAll(alter?.cmds, "AlterTableCmd").filter(({ subtype = "" }) => !OF_THE_HEAP_ALONE.test(subtype));
  if (commands.length === 0) return undefined;
  if (commands.every(({ subtype }) => subtype === "AT_ValidateConstraint")) return { ...none, checked };
  const ofKind = (kind: string) => commands.filter(({ subtype }) => subtype === kind);
  const altered: Alteration = {
    table,
    isRename: false,
    freesColumns: commands.some(({ subtype = "" }) => FREE_COLUMNS.includes(subtype)),
    retyped: ofKind("AT_AlterColumnType").map(retypedBy),
    dropped: ofKind("AT_DropColumn").map(({ name = "", behavior }) => ({
      column: name,
      cascades: behavior === "DROP_CASCADE",
    })),
    adds: ofKind("AT_AddColumn").length > 0,
    addsVarying: ofKind("AT_AddColumn").some(({ def }) => variesByRow(bodyOf(def, "ColumnDef"), facts)),
  };
  const addsLenientCheck = findAll(commands, "Constraint").some(
    ({ contype, skip_validation }) => contype === "CONSTR_CHECK" && skip_validation,
  );
  const changesThawingRole = commands.some(({ subtype = "" }) => /^AT_(ChangeOwner|\w+RowSecurity)$/.test(subtype));
  return { ...none, altered, checked, ...((addsLenientCheck || changesThawingRole) && { muted: table }) };
}
