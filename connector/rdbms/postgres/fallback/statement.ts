import type { Node, ScanToken, TypeCast } from "libpg-query";
import { outputField } from "../../../../rewrite/backend-tree.ts";
import { channelWidth } from "../../../../rewrite/emit/channels.ts";
import type { PushedScan } from "../../../../rewrite/place/statement.ts";
import { typeNameOf } from "../../../../rewrite/postgres/casts.ts";
import { parseWithinLimits } from "../../../../rewrite/postgres/limits.ts";
import { applyEdits, describeSyntax, tokensOf } from "../../../../rewrite/postgres/parse.ts";
import { bodyOf, findAll, isSupersetMark, walk } from "../../../../rewrite/postgres/syntax.ts";
import { quoteName, quoteText } from "../../../../rewrite/quote.ts";
import type { Column } from "../../../../rewrite/types.ts";
import { SCHEMA } from "../session/names.ts";
import { namedObject } from "./objects.ts";

/**
 * Under the fixed search path, only a type outside pg_catalog is declared with a schema. Reading one would run its owner's
 * code, so a domain becomes the type that it is stored as. Any other is only ever passed on, and stays text.
 */
function restored({ name, declared, collate, type }: Column, index: number): string {
  const builtIn = declared.includes(".") ? type.kind !== "verbatim" && typeNameOf(type) : declared;
  const typed = builtIn ? `::${builtIn}${collate ? ` COLLATE ${collate}` : ""}` : "";
  return `${namedObject(outputField(index), declared) ?? outputField(index) + typed} AS ${quoteName(name)}`;
}

/**
 * postgres_fdw's parameters arrive as typed literals. PostgreSQL would fold `100 / '0'::bigint` as it plans, and fail even
 * if no row reaches the division. So each literal in an expression without columns becomes a subquery, which is not folded.
 */
function unfoldedParameters(sql: string, tokens: readonly ScanToken[]) {
  const isLiteral = (node: Node) => bodyOf(bodyOf(node, "TypeCast")?.arg, "A_Const") !== undefined;
  const literals: TypeCast[] = [];
  walk(parseWithinLimits(sql), (node) => {
    const computes = "A_Expr" in node || "FuncCall" in node || ("TypeCast" in node && !isLiteral(node));
    if (!computes || findAll(node, "ColumnRef").length > 0) return !("RangeFunction" in node);
    literals.push(...findAll(node, "TypeCast").filter((TypeCast) => isLiteral({ TypeCast })));
    return false;
  });
  const beforeCasts = new Map(
    tokens.flatMap((token, at) => (tokens[at + 1]?.text === "::" ? [[token.start, token]] : [])),
  );
  return literals.flatMap((TypeCast) => {
    const token = beforeCasts.get(bodyOf(TypeCast.arg, "A_Const")?.location ?? -1);
    return token ? [{ start: token.start, end: token.end, text: `(SELECT ${describeSyntax({ TypeCast })})` }] : [];
  });
}

/** A condition that is checked again later may be left out. PostgreSQL folds `true OR …` without working it out. */
function withoutSupersets(sql: string, tokens: readonly ScanToken[]) {
  const marks = findAll(parseWithinLimits(sql), "FuncCall").filter((FuncCall) => isSupersetMark({ FuncCall }));
  return marks.map(({ location = 0 }) => {
    const name = tokens[tokens.findIndex(({ start }) => start === location) + 2];
    return { start: location, end: name?.end ?? location, text: "true OR 0 < num_nulls" };
  });
}

/** The statement, with each table replaced by the scan that its token names. A fence keeps PostgreSQL from sending any of it back. */
export function overScanTokens(
  sql: string,
  scans: readonly (Omit<PushedScan, "select"> & { token: string })[],
  rescanned: boolean,
): string {
  const tokens = tokensOf(sql).filter(({ text }) => !/^(--|\/\*)/.test(text));
  const edits = scans.map(({ reference, columns, token }) => {
    const first = tokens.findIndex(({ start }) => start === reference.location);
    const rows = `SELECT ${columns.map(restored).join(", ")} FROM ${SCHEMA}.channel_${channelWidth(columns.length)} WHERE ticket = ${quoteText(token)}`;
    const fenced = rescanned ? `WITH kept AS MATERIALIZED (${rows}) SELECT * FROM kept` : `${rows} OFFSET 0`;
    const alias = reference.alias ? "" : ` ${quoteName(reference.relname ?? "")}`;
    // The name is always `tierline . version`.
    return { start: reference.location ?? 0, end: tokens[first + 2]?.end ?? 0, text: `(${fenced})${alias}` };
  });
  return applyEdits(sql, [...edits, ...withoutSupersets(sql, tokens), ...unfoldedParameters(sql, tokens)]);
}
