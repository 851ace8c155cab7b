// The planning of a rewrite, as tasks for a planning thread.
import type { Node } from "libpg-query";
import { bind, type Catalog } from "../../../../rewrite/bind/bind.ts";
import { innerSelect } from "../../../../rewrite/bind/inner-select.ts";
import { SqlWriter } from "../../../../rewrite/emit/sql-writer.ts";
import type { Site } from "../../../../rewrite/place/site.ts";
import { join } from "../../../../rewrite/plan/build.ts";
import { type Switches, settingsIn } from "../../../../rewrite/plan/switches.ts";
import type { Table } from "../../../../rewrite/plan/tables.ts";
import { withLocalValues } from "../../../../rewrite/postgres/local-values.ts";
import { parseStatements, printStatement, tokensOf } from "../../../../rewrite/postgres/parse.ts";
import { runningQuery } from "../../../../rewrite/postgres/relations.ts";
import { bodyOf, findAll, namesOf, required } from "../../../../rewrite/postgres/syntax.ts";
import { type RewrittenSelect, rewriteSelect } from "../../../../rewrite/statement/rewrite.ts";
import { attempt, declined, Refusal, refuse } from "../../../../rewrite/verdict.ts";
import { type LocaleFacts, localeOf } from "../../../engine/locale.ts";
import { DIALECTS } from "../../../planning/dialects.ts";
import { parsed } from "../../../planning/parsed.ts";
import type { BackendName } from "../../../settings.ts";
import { ADDED_FUNCTIONS, type Meanings, type Mentions, tableKey, writtenName } from "./meanings.ts";
import { namesBy, traitsBy, viewDefinition } from "./names.ts";

const mentionsIn = (trees: unknown): Mentions => ({
  relations: [...new Set(findAll(trees, "RangeVar").map(writtenName))],
  functions: [...new Set(findAll(trees, "FuncCall").map(({ funcname }) => namesOf(funcname).at(-1) ?? ""))],
});

export interface Outline {
  /** Absent where the text is not one statement that runs a SELECT. */
  readonly mentions?: Mentions;
  readonly hints: readonly (readonly [string, string])[];
}

export function outlineStatement(sql: string): Outline {
  try {
    const [statement, another] = parsed(sql);
    const inner = another ? undefined : innerSelect(statement);
    const hints = sql.includes("/*+") ? tokensOf(sql).filter(({ text }) => text.startsWith("/*+")) : [];
    return { mentions: inner && mentionsIn([inner.select]), hints: hints.flatMap(({ text }) => settingsIn(text)) };
  } catch {
    // PostgreSQL reports the error itself.
    return { hints: [] };
  }
}

/** The locations of the literals that are compared in a WHERE clause, or count rows. A parameter means the same there. */
export function comparedLiterals(sql: string): number[] {
  // Under grouping sets, an output with another parameter than its key's would be worked out from the other keys.
  if (findAll(parsed(sql), "GroupingSet").length > 0) return [];
  const selects = findAll(parsed(sql), "SelectStmt");
  const comparisons = findAll(
    selects.map(({ whereClause }) => whereClause),
    "A_Expr",
  );
  const operands = [
    // A string before BETWEEN is read in each bound's type, but a parameter has only one.
    ...comparisons.flatMap(({ kind, lexpr, rexpr }) => (kind?.includes("BETWEEN") ? [rexpr] : [lexpr, rexpr])),
    ...selects.flatMap(({ limitCount, limitOffset }) => [limitCount, limitOffset]),
  ];
  const locationsIn = (node: Node | undefined): number[] => {
    const [cast, parts] = [bodyOf(node, "TypeCast"), bodyOf(node, "List")?.items ?? bodyOf(node, "RowExpr")?.args];
    // An interval's fields decide how its literal is read.
    if (cast?.typeName?.typmods) return [];
    // A type's name cannot stand before a parameter, as it does in DATE '2020-01-01'.
    if (cast) return locationsIn(cast.arg).filter((location) => location < (cast.typeName?.location ?? 0));
    return parts?.flatMap(locationsIn) ?? [bodyOf(node, "A_Const")?.location ?? []].flat();
  };
  return operands.flatMap(locationsIn);
}

export const mentionsInViews = (definitions: readonly string[]): Mentions =>
  mentionsIn(definitions.map(viewDefinition));

/** Absent unless the statement runs now, and has a subquery that may have to be kept from postgres_fdw. */
export function mentionsIfValuesAreSent(sql: string): Mentions | undefined {
  const [statement] = parsed(sql);
  const query = runningQuery(statement);
  const mayNeedEdit = query && withLocalValues(query, (name) => ADDED_FUNCTIONS.includes(name)) !== query;
  return mayNeedEdit ? mentionsIn(query) : undefined;
}

export function keepValuesLocal({
  sql,
  userDefined,
}: {
  sql: string;
  userDefined: readonly string[];
}): string | undefined {
  const statement = required(parsed(sql)[0]);
  const edited = withLocalValues(statement, (name) => !userDefined.includes(name));
  return edited === statement ? undefined : printStatement(edited);
}

export interface RewriteInput {
  readonly sql: string;
  readonly backend: BackendName;
  readonly locale: LocaleFacts;
  readonly meanings: Meanings;
  readonly switches: Switches;
  /** By `tableKey`. */
  readonly tables: ReadonlyMap<string, Table>;
  readonly parameterTypes: readonly (string | undefined)[];
  /** The session's answers to earlier questions, by their SQL. */
  readonly types: ReadonlyMap<string, string | undefined>;
  readonly inBuckets: boolean;
}

/** The rules want the type of each SELECT's first column. */
export interface TypeQuestions {
  readonly questions: readonly string[];
}

export interface Rewrite extends RewrittenSelect {
  /** For a statement that is more than a SELECT: that SELECT as it was written, and the statement's text around it. */
  readonly outer?: { readonly written: string; readonly before: string; readonly after: string };
}

const MOST_TYPE_QUESTIONS = 200;

const NO_FALLBACK = {
  kind: "error",
  message: "sending rows or text to the backend needs a newer catalog; any command run with -x migrates it",
} as const;

/** No statement's own text has this in it. */
const STAND_IN = 'SELECT "\u0001"';

function outerOf(sql: string): Rewrite["outer"] {
  const inner = required(innerSelect(parsed(sql)[0]));
  const statement = inner.replace(required(bodyOf(parseStatements(STAND_IN)[0], "SelectStmt")));
  if ("SelectStmt" in statement) return undefined;
  const [before = "", after, more] = printStatement(statement).split(STAND_IN);
  if (after === undefined || more !== undefined)
    refuse({ kind: "unsupported", what: "the statement around the SELECT" });
  return { written: printStatement({ SelectStmt: inner.select }), before, after };
}

export function rewriteStatement(input: RewriteInput): Rewrite | TypeQuestions {
  const { sql, meanings, tables, types, inBuckets } = input;
  const named = (name: string | undefined) => (name === undefined ? undefined : { name });
  const catalog: Catalog = {
    ...namesBy(meanings, (select) => !(attempt(() => bind(select, catalog)) instanceof Refusal)),
    traits: traitsBy(meanings),
    table: ({ schemaname: schema = "", relname: name = "" }) =>
      tables.get(tableKey({ schema, name })) ?? { kind: "other", name: { schema, name } },
    parameterTypes: input.parameterTypes.map(named),
  };
  const canFallBack = inBuckets || meanings.hasFallback;
  const questions = new Set<string>();
  const isCursor = findAll(parsed(sql), "DeclareCursorStmt").length > 0;
  const site: Site = {
    switches: { ...input.switches, data_movement: input.switches.data_movement && canFallBack },
    locale: { ...localeOf(input.locale), cursorSettings: isCursor ? meanings.parsingSettings : undefined },
    dialect: DIALECTS[input.backend],
    inBuckets,
    typeOf(value) {
      const question = new SqlWriter().statement({ input: join([], []), outputs: [value] });
      if (!types.has(question)) questions.add(question);
      return named(types.get(question));
    },
  };
  const rewritten = rewriteSelect(required(innerSelect(parsed(sql)[0])).select, catalog, site);
  if (questions.size > 0 && types.size + questions.size <= MOST_TYPE_QUESTIONS) return { questions: [...questions] };
  if (rewritten.mayFallBack && !canFallBack) refuse(NO_FALLBACK);
  const decisions = canFallBack
    ? rewritten.decisions
    : [...rewritten.decisions, declined("data movement", NO_FALLBACK)];
  return { ...rewritten, decisions, outer: rewritten.sql === undefined ? undefined : outerOf(sql) };
}
