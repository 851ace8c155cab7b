// The planning of a rewrite, as tasks for a planning thread.
import type { Node, SelectStmt } from "libpg-query";
import { assemble, throughChannel } from "../../../../rewrite/gateway/assemble.ts";
import { type Catalog, declined, type Fragment, Rewriting, type Table } from "../../../../rewrite/gateway/context.ts";
import { innerSelect } from "../../../../rewrite/gateway/inner-select.ts";
import { mayFallBack } from "../../../../rewrite/gateway/request-size.ts";
import { rewriteStatement } from "../../../../rewrite/gateway/rewrite-select.ts";
import { type Switches, settingsIn } from "../../../../rewrite/gateway/switches.ts";
import { printStatement, tokensOf } from "../../../../rewrite/postgres/parse.ts";
import { Aliases, qualify } from "../../../../rewrite/postgres/qualify.ts";
import { builtInName, findAll, namesOf, required, syntaxKey, transform } from "../../../../rewrite/postgres/syntax.ts";
import { expression } from "../../../../rewrite/postgres/template.ts";
import { attempt, Refusal, refuse, type Verdict } from "../../../../rewrite/verdict.ts";
import { type LocaleFacts, localeOf } from "../../../engine/locale.ts";
import { DIALECTS } from "../../../planning/dialects.ts";
import { parsed } from "../../../planning/parsed.ts";
import type { BackendName } from "../../../settings.ts";
import { type Meanings, type Mentions, tableKey, writtenName } from "./meanings.ts";
import { namesBy, traitsBy, viewDefinition } from "./names.ts";

const mentionsIn = (trees: readonly SelectStmt[]): Mentions => ({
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

export const mentionsInViews = (definitions: readonly string[]): Mentions =>
  mentionsIn(definitions.map(viewDefinition));

export interface RewriteInput {
  readonly sql: string;
  readonly backend: BackendName;
  readonly locale: LocaleFacts;
  readonly meanings: Meanings;
  readonly switches: Switches;
  /** By `tableKey`. */
  readonly tables: ReadonlyMap<string, Table>;
  /** The session's answers to earlier questions, by their keys. */
  readonly types: ReadonlyMap<string, string | undefined>;
}

/** The rules want the type of each SELECT's first column. The SQL is absent where it cannot be written. */
export interface TypeQuestions {
  readonly questions: readonly { readonly key: string; readonly sql: string | undefined }[];
}

/** A rewritten SELECT, with a stand-in for each finished part and for each fragment's rows. */
export interface RewritePlan {
  readonly select: SelectStmt;
  readonly finished: ReadonlyMap<string, Node>;
  readonly fragments: readonly Fragment[];
  readonly decisions: readonly Verdict[];
}

export interface PrintedRewrite {
  readonly sql: string;
  /** For a statement that is more than a SELECT: its SELECT, as written and as rewritten. */
  readonly inner?: { readonly written: string; readonly rewritten: string };
}

export interface Rewrite {
  readonly decisions: readonly Verdict[];
  /** Absent where no rule gains anything. */
  readonly printed?: PrintedRewrite;
}

const MOST_TYPE_QUESTIONS = 200;

const NO_FALLBACK = "sending rows or text to the backend needs a newer catalog; any command run with -x migrates it";

const innerOf = (sql: string) => required(innerSelect(parsed(sql)[0]));

function applyRules(input: RewriteInput, given: SelectStmt, inBuckets: boolean): RewritePlan | TypeQuestions {
  const { meanings, switches, tables, types } = input;
  const traits = traitsBy(meanings);
  const names = namesBy(meanings, traits, (relation) => {
    const table = tables.get(tableKey(relation));
    return table?.kind === "hybrid" && table.allCold;
  });
  const wanted = new Map<string, SelectStmt>();
  const catalog: Catalog = {
    switches,
    locale: localeOf(input.locale),
    dialect: DIALECTS[input.backend],
    traits,
    table: ({ schemaname = "", relname = "" }) => tables.get(tableKey({ schema: schemaname, name: relname })),
    typeOf(select) {
      const key = syntaxKey(select);
      if (!types.has(key)) wanted.set(key, select);
      return types.get(key);
    },
  };
  const aliases = new Aliases();
  const rewriting = new Rewriting(catalog, aliases, inBuckets);
  const select = rewriteStatement(rewriting, qualify(given, names, aliases));
  const { finished, fragments, decisions } = rewriting;
  if (wanted.size === 0 || types.size + wanted.size > MOST_TYPE_QUESTIONS)
    return { select, finished, fragments, decisions };
  const questions = [...wanted].map(([key, SelectStmt]) => {
    const sql = attempt(() => printStatement({ SelectStmt }));
    return { key, sql: sql instanceof Refusal ? undefined : sql };
  });
  return { questions };
}

/** Prints the statement with another SELECT in the place of its own. */
export function printRewrite({ sql, select }: { sql: string; select: SelectStmt }): PrintedRewrite {
  const inner = innerOf(sql);
  const statement = inner.replace(select);
  if ("SelectStmt" in statement) return { sql: printStatement(statement) };
  const [written, rewritten] = [printStatement({ SelectStmt: inner.select }), printStatement({ SelectStmt: select })];
  return { sql: printStatement(statement), inner: { written, rewritten } };
}

export function rewriteOnChannels(input: RewriteInput): Rewrite | TypeQuestions {
  const { hasFallback } = input.meanings;
  const switches = { ...input.switches, data_movement: input.switches.data_movement && hasFallback };
  const plan = applyRules({ ...input, switches }, innerOf(input.sql).select, false);
  if ("questions" in plan) return plan;
  const { select, finished, fragments } = plan;
  const decisions = hasFallback ? plan.decisions : [...plan.decisions, declined("data movement", NO_FALLBACK)];
  if (fragments.length === 0) return { decisions };
  if (!hasFallback && fragments.some(({ request }) => mayFallBack(request)))
    refuse({ kind: "error", message: NO_FALLBACK });
  const standIns = new Map(finished);
  for (const fragment of fragments) standIns.set(fragment.alias, throughChannel(fragment));
  return { decisions, printed: printRewrite({ sql: input.sql, select: assemble(select, standIns) }) };
}

/** On a route the requests are statements of their own, and only the transaction's time is the same for all. */
const onOneClock = (select: SelectStmt): SelectStmt =>
  transform(select, (node) =>
    "FuncCall" in node && builtInName(node.FuncCall.funcname) === "statement_timestamp"
      ? expression`(SELECT CURRENT_TIMESTAMP AS statement_timestamp)`
      : undefined,
  );

export const planForRoute = (input: RewriteInput): RewritePlan | TypeQuestions =>
  applyRules(input, onOneClock(innerOf(input.sql).select), true);
