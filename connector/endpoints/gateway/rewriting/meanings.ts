import type { RangeVar } from "libpg-query";
import { SWITCH_NAMES } from "../../../../rewrite/plan/switches.ts";
import { PARSING_SETTINGS } from "../../../../rewrite/postgres/operand.ts";
import { quoteName } from "../../../../rewrite/quote.ts";
import type { TableName } from "../../../../rewrite/types.ts";
import { refuse } from "../../../../rewrite/verdict.ts";
import type { CallerSession } from "../rewriter.ts";

/** A relation, as `tierline.meanings` gives it. */
export interface RelationMeaning extends TableName {
  readonly oid: string;
  readonly kind: string;
  readonly secured: boolean;
  readonly readable: boolean;
  readonly columns: readonly (readonly [name: string, declared: string, collate: string | null])[];
  readonly hybrid: { readonly version: string; readonly source: { oid: string; readable: boolean } | null } | null;
  readonly definition: string | null;
}

interface Answer {
  readonly relations: readonly (RelationMeaning | null)[];
  readonly functions: readonly (readonly [
    name: string,
    volatile: boolean,
    aggregate: boolean,
    plain: boolean,
    returnsSet: boolean,
    /** A catalog before format 6 does not tell. */
    isUserDefined?: boolean,
  ])[];
  readonly shadows: readonly string[];
}

/** What a statement's names mean in one session at one moment, through the views that it reads too. */
export interface Meanings extends Omit<Answer, "relations"> {
  /** By the name as it is written. */
  readonly relations: ReadonlyMap<string, RelationMeaning>;
  readonly timeZone: string;
  /** The value of `PARSING_SETTINGS`. */
  readonly parsingSettings: string;
  readonly settings: readonly (readonly [string, string])[];
  /** The catalog has the function on which an oversized request falls back. One of format 1 does not. */
  readonly hasFallback: boolean;
  /** Equal for equal meanings. */
  readonly fingerprint: string;
}

export const writtenName = ({ catalogname, schemaname, relname }: RangeVar): string =>
  [catalogname, schemaname, relname].flatMap((part) => (part === undefined ? [] : [quoteName(part)])).join(".");

export const tableKey = ({ schema, name }: TableName): string => `${schema}\0${name}`;

export const isReadableHybrid = ({ hybrid, readable }: RelationMeaning): boolean =>
  hybrid !== null && readable && hybrid.source?.readable !== false;

/** The names that a statement uses, its relations' as they are written. */
export interface Mentions {
  readonly relations: readonly string[];
  readonly functions: readonly string[];
}

/** What rewrites add to a statement, and the operators that its syntax may imply. */
export const ADDED_FUNCTIONS = [
  "sum",
  "count",
  "min",
  "max",
  "scale",
  "round",
  "sqrt",
  "array_agg",
  "num_nonnulls",
  "isfinite",
  "pg_typeof",
  "row_number",
  "chr",
  "current_setting",
  "jsonb_build_object",
];
const OPERATORS = [
  "=",
  "<>",
  "<",
  "<=",
  ">",
  ">=",
  "+",
  "-",
  "*",
  "/",
  "%",
  "||",
  "->",
  "->>",
  ...["~~", "~~*", "~", "~*"].flatMap((match) => [match, `!${match}`]),
];

const DEEPEST_VIEWS = 16;

const arrayText = (items: readonly string[]) =>
  `{${items.map((item) => `"${item.replace(/["\\]/g, "\\$&")}"`).join(",")}}`;

const QUESTION = `
  SELECT tierline.meanings(
           ARRAY(SELECT pg_catalog.to_regclass(pg_catalog.unnest($1::pg_catalog.text[]))), $2, $3, pg_catalog.current_schemas(true)),
         pg_catalog.current_setting('TimeZone'), pg_catalog.to_regprocedure('tierline.rows_of(pg_catalog.text)'),
         pg_catalog.current_setting('transform_null_equals'), pg_catalog.current_setting('array_nulls'),
         pg_catalog.current_setting('standard_conforming_strings'), ${PARSING_SETTINGS},
         ${SWITCH_NAMES.map((name) => `pg_catalog.current_setting('tierline.${name}', true)`).join(", ")}`;

export async function askMeanings(
  session: CallerSession,
  own: Mentions,
  mentionsIn: (viewDefinitions: readonly string[]) => Promise<Mentions>,
): Promise<Meanings> {
  const relations = new Map<string, RelationMeaning>();
  const asked = new Set<string>();
  const answers: Answer[] = [];
  let fingerprint = "";
  for (let mentions = own, depth = 0; depth < DEEPEST_VIEWS; depth++) {
    const names = mentions.relations.filter((name) => !asked.has(name));
    const [row] =
      (await session.query(QUESTION, [names, [...ADDED_FUNCTIONS, ...mentions.functions], OPERATORS].map(arrayText))) ??
      [];
    const [json, timeZone, fallback, nullEquals, arrayNulls, plainStrings, parsingSettings, ...values] =
      row ?? refuse({ kind: "unknown", what: "the meaning of its names" });
    if (nullEquals !== "off" || arrayNulls !== "on" || plainStrings !== "on")
      refuse({
        kind: "unsupported",
        what: "SQL whose meaning transform_null_equals, array_nulls or standard_conforming_strings changes",
      });
    const answer = JSON.parse(json ?? "") as Answer;
    answers.push(answer);
    fingerprint += row?.join("\0");
    const definitions: string[] = [];
    for (const [index, name] of names.entries()) {
      const relation = answer.relations[index];
      asked.add(name);
      if (relation) relations.set(name, relation);
      if (relation?.definition && relation.readable) definitions.push(relation.definition);
    }
    if (definitions.length > 0) {
      mentions = await mentionsIn(definitions);
      continue;
    }
    const settings = SWITCH_NAMES.flatMap((name, index) => (values[index] ? [[name, values[index]] as const] : []));
    const [functions, shadows] = [answers.flatMap((each) => each.functions), answers.flatMap((each) => each.shadows)];
    return {
      relations,
      functions,
      shadows,
      timeZone: timeZone ?? "UTC",
      parsingSettings: parsingSettings ?? "",
      settings,
      hasFallback: !!fallback,
      fingerprint,
    };
  }
  return refuse({ kind: "pastLimit", what: "its nest of views", most: DEEPEST_VIEWS, unit: "levels" });
}
