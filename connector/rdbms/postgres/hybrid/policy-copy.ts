// A foreign table can have no policies, so the views apply a copy of the source's to the files' rows. A view runs a
// subquery with its owner's rights, and a policy must run with the reader's. So whatever is more than a comparison of a
// column goes into a function.
import type { Node } from "libpg-query";
import { parseExpression, printExpression } from "../../../../rewrite/postgres/parse.ts";
import { bodyOf, findAll, namesOf, required } from "../../../../rewrite/postgres/syntax.ts";
import { quoteName, quoteText } from "../../../../rewrite/quote.ts";
import { attempt, Refusal } from "../../../../rewrite/verdict.ts";
import { codeOf } from "../../../errors.ts";
import { createFunction } from "../changes/routines.ts";
import type { Database } from "../session/database.ts";
import { columnList } from "../session/declare.ts";
import type { Published, Security } from "../session/heap.ts";

interface Policy {
  readonly name: string;
  readonly isPermissive: boolean;
  readonly condition: string;
  /** The name by which the condition's subqueries know the row. */
  readonly alias: string;
  readonly columns: readonly { readonly name: string; readonly type: string; readonly collation: string }[];
}

const POLICIES = `
  SELECT polname AS name, polpermissive AS "isPermissive", pg_get_expr(polqual, polrelid) AS condition, relname AS alias,
    ARRAY(SELECT json_build_object('name', attname, 'type', format_type(atttypid, NULL),
                                   'collation', coalesce(' COLLATE ' || nullif(attcollation, 0)::regcollation, ''))
          FROM pg_attribute WHERE attrelid = polrelid AND attnum IN (
            SELECT refobjsubid FROM pg_depend
            WHERE classid = 'pg_policy'::regclass AND objid = pg_policy.oid AND refclassid = 'pg_class'::regclass AND refobjid = polrelid)
          ORDER BY attnum) AS columns
  FROM pg_policy JOIN pg_class ON pg_class.oid = polrelid
  WHERE polrelid = $1::regclass AND polcmd IN ('r', '*') AND polqual IS NOT NULL ORDER BY polname`;

/** A SET clause keeps the body out of the calling query, so the rights that it needs are checked only if it runs. */
const TRAITS = "LANGUAGE sql STABLE PARALLEL RESTRICTED SET jit = off";

function isColumn(node: Node | undefined): boolean {
  const cast = bodyOf(node, "TypeCast");
  return cast ? isColumn(cast.arg) : bodyOf(node, "ColumnRef")?.fields?.length === 1;
}

/** Policies that are joined by OR, which postgres_fdw sends together or not at all. */
interface Term {
  readonly sql: string;
  readonly policies: readonly Policy[];
}

class Copier {
  readonly columns = new Set<string>();
  private functions = 0;
  /** The SQL of each value that is worked out once, and the name of each function that is called for every row. */
  private readonly values: string[] = [];
  private readonly rowFunctions: string[] = [];

  constructor(
    private readonly db: Database,
    private readonly manifest: Published,
    private readonly nameOf: (role: string) => string,
  ) {}

  applies({ name }: Policy): string {
    return `tierline.policy_applies(${quoteText(this.manifest.heap)}, ${quoteText(name)})`;
  }

  async copy(policy: Policy): Promise<string> {
    for (const { name } of policy.columns) this.columns.add(name);
    const tree = parseExpression(policy.condition);
    return attempt(() => printExpression(tree)) instanceof Refusal
      ? this.forEachRow(policy, policy.condition)
      : this.condition(policy, tree);
  }

  /** The values that postgres_fdw may send with a term. */
  sentValues({ sql, policies }: Term): string[] {
    const isSent =
      policies.some(({ columns }) => columns.length > 0) && !this.rowFunctions.some((name) => sql.includes(name));
    return isSent ? this.values.filter((value) => sql.includes(value)) : [];
  }

  private async condition(policy: Policy, node: Node): Promise<string> {
    const logic = bodyOf(node, "BoolExpr");
    if (!logic) {
      const sql = printExpression(node);
      return (await this.once(policy, sql)) ?? (await this.comparison(policy, node)) ?? this.forEachRow(policy, sql);
    }
    const terms: string[] = [];
    for (const term of logic.args ?? []) terms.push(`(${await this.condition(policy, term)})`);
    return logic.boolop === "NOT_EXPR" ? `NOT ${terms}` : terms.join(logic.boolop === "AND_EXPR" ? " AND " : " OR ");
  }

  /** A column beside a value that is worked out once is a condition that postgres_fdw sends to the connector. */
  private async comparison(policy: Policy, node: Node): Promise<string | undefined> {
    if (isColumn(node) || isColumn(bodyOf(node, "NullTest")?.arg)) return printExpression(node);
    const [{ kind, name, lexpr, rexpr } = {}, link] = [bodyOf(node, "A_Expr"), bodyOf(node, "SubLink")];
    const among = async (column: Node | undefined, array: string) => {
      const values = await this.once(policy, array);
      return values && `${printExpression(required(column))} = ANY (${values})`;
    };
    if (link?.subLinkType === "ANY_SUBLINK" && !link.operName && isColumn(link.testexpr)) {
      const array = printExpression({ SubLink: { subLinkType: "ARRAY_SUBLINK", subselect: link.subselect } });
      const isScalar = policy.columns.every(({ type }) => !type.endsWith("]"));
      return isScalar ? among(link.testexpr, array) : undefined;
    }
    const [operator, schema] = namesOf(name).toReversed();
    if (!lexpr || !rexpr || schema) return undefined;
    if (kind === "AEXPR_OP_ANY" && operator === "=" && isColumn(lexpr)) return among(lexpr, printExpression(rexpr));
    if (kind !== "AEXPR_OP" || ![lexpr, rexpr].some(isColumn)) return undefined;
    const sides: (string | undefined)[] = [];
    for (const side of [lexpr, rexpr])
      sides.push(isColumn(side) ? printExpression(side) : await this.once(policy, printExpression(side)));
    return sides.includes(undefined) ? undefined : sides.join(` ${operator} `);
  }

  /** The type of a value that needs no row, and that a function can return with its collation. */
  private async typeOf(sql: string): Promise<string | undefined> {
    const [{ db }, view] = [this, this.nameOf("type")];
    try {
      await db.savepoint(() => db.run(`CREATE VIEW ${view} AS SELECT ${sql} AS value`));
      const type = await db.text(
        `SELECT format_type(atttypid, NULL) FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
         WHERE attrelid = $1::regclass AND attcollation = typcollation`,
        [view],
      );
      await db.run(`DROP VIEW ${view}`);
      return type;
    } catch (error) {
      // These errors say that it names the row, or that it is no value by itself.
      if (!codeOf(error)?.startsWith("42")) throw error;
      return undefined;
    }
  }

  private async once(policy: Policy, sql: string): Promise<string | undefined> {
    const type = await this.typeOf(sql);
    if (!type) return undefined;
    const call = `${this.nameOf(String(++this.functions))}()`;
    await createFunction(this.db, call, `RETURNS ${type} ${TRAITS} RETURN ${sql}`, "PUBLIC");
    const value = `(SELECT ${call} WHERE ${this.applies(policy)})`;
    this.values.push(value);
    return `${value}::${type === "character" ? "bpchar" : type.replace(/^character\[/, "bpchar[")}`;
  }

  private async forEachRow({ alias, columns }: Policy, sql: string): Promise<string> {
    const { heap, columns: all } = this.manifest;
    const name = this.nameOf(String(++this.functions));
    this.rowFunctions.push(name);
    const isWholeRow = findAll(parseExpression(sql), "ColumnRef").some(
      ({ fields }) => namesOf(fields)[0] === alias && bodyOf(fields?.at(-1), "A_Star"),
    );
    if (isWholeRow) for (const column of all) this.columns.add(column.name);
    const row = isWholeRow
      ? "unnest(ARRAY[$1])"
      : `(SELECT ${columns.map((one, index) => `$${index + 1}${one.collation} AS ${quoteName(one.name)}`).join(", ")})`;
    const signature = `${name}(${isWholeRow ? heap : columns.map(({ type }) => type).join(", ")})`;
    const body = `RETURN (SELECT ${sql} FROM ${row} ${quoteName(alias)})`;
    await createFunction(this.db, signature, `RETURNS boolean ${TRAITS} ${body}`, "PUBLIC");
    return `${name}(${isWholeRow ? `ROW(${columnList(all)})::${heap}` : columnList(columns)})`;
  }
}

/**
 * postgres_fdw works out the values that it sends under a DateStyle and a search path of its own. So each is kept in a WITH
 * query, which is read before the scan starts.
 */
function withValuesFirst(query: string, condition: string, values: readonly string[]): string {
  const name = (index: number) => `policy_value_${index + 1}`;
  const kept = values.map((value, index) => `${name(index)} AS MATERIALIZED (SELECT ${value})`);
  const reads = values.map((_, index) => `(SELECT count(*) > 0 FROM ${name(index)})`);
  const reading = values.reduce((sql, value, index) => sql.replaceAll(value, `(TABLE ${name(index)})`), condition);
  return `${kept.length > 0 ? `WITH ${kept.join(", ")} ` : ""}${[query, ...reads, reading].join(" AND ")}`;
}

/** Makes the functions that the copy calls, under the names that `nameOf` gives. */
export async function copyPolicies(
  db: Database,
  manifest: Published,
  nameOf: (role: string) => string,
): Promise<Pick<Security, "condition" | "columns" | "overFiles">> {
  const copier = new Copier(db, manifest, nameOf);
  const policies = await db.select<Policy>(POLICIES, [manifest.heap]);
  const permissive = [`(SELECT NOT row_security_active(${quoteText(manifest.heap)}::regclass))`];
  const restrictive: Term[] = [];
  for (const policy of policies) {
    const [applies, condition] = [`(SELECT ${copier.applies(policy)})`, await copier.copy(policy)];
    if (policy.isPermissive) permissive.push(`${applies} AND (${condition})`);
    else restrictive.push({ sql: `NOT ${applies} OR (${condition})`, policies: [policy] });
  }
  const terms = [
    { sql: permissive.join(" OR "), policies: policies.filter((one) => one.isPermissive) },
    ...restrictive,
  ];
  const condition = terms.map(({ sql }) => `(${sql})`).join(" AND ");
  const values = terms.flatMap((term) => copier.sentValues(term));
  return { condition, columns: [...copier.columns], overFiles: (query) => withValuesFirst(query, condition, values) };
}
