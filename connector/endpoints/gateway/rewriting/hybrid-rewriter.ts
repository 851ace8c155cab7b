import { LRUCache } from "lru-cache";
import { recordVerdict } from "../../../../report/profile.ts";
import {
  BadSwitch,
  DEFAULT_SWITCHES,
  SWITCH_NAMES,
  type Switches,
  withSettings,
} from "../../../../rewrite/plan/switches.ts";
import { declined, Refusal, refuse, type Verdict } from "../../../../rewrite/verdict.ts";
import type { Engine } from "../../../engine/engine.ts";
import { giveHeadStart } from "../../../engine/head-start.ts";
import type { ColdStatement } from "../../../engine/statement.ts";
import { messageOf } from "../../../errors.ts";
import { Budget, PlanningStopped, planningBudgetMs } from "../../../planning/pool.ts";
import type { CallerSession, Rewriter, Statement } from "../rewriter.ts";
import { HybridNames, isPlainScan } from "./hybrid-names.ts";
import { Literals } from "./literals.ts";
import { askMeanings, isReadableHybrid, type Meanings, type Mentions } from "./meanings.ts";
import { Namesakes } from "./namesakes.ts";
import { planRewrite, type Route, runRewriteTask } from "./plan-rewrite.ts";
import type { Outline } from "./rewrite-tasks.ts";
import { forgetStatistics } from "./statistics.ts";

/** What became of a statement that reads a hybrid view. */
export interface Outcome {
  /** Absent where it runs as written. */
  readonly rewritten?: Statement;
  readonly decisions: readonly Verdict[];
  readonly isLookup?: boolean | undefined;
  /** The requests that the rewrite is expected to send. */
  readonly foreseen?: readonly ColdStatement[];
}

/** A longer statement runs as written. */
const MOST_REWRITTEN_CHARACTERS = 256 * 1024;

const KEPT_CHARACTERS = 8 * 1024 * 1024;
/** Row counts steer a rewrite and are no part of its key, so it is made anew now and then. */
const REWRITE_LIFE_MS = 300_000;

const BY_TEXT = { maxSize: KEPT_CHARACTERS / 8, sizeCalculation: (_: unknown, text: string) => text.length + 1 };

export class HybridRewriter implements Rewriter {
  private readonly names: HybridNames;
  private readonly defaults: Switches;
  private readonly budgetMs: number;
  private readonly namesakes = new Namesakes();
  private readonly literals = new Literals();
  private readonly outlines = new LRUCache<string, Outline>(BY_TEXT);
  private readonly viewMentions = new LRUCache<string, Mentions>(BY_TEXT);
  private readonly outcomes = new LRUCache<string, Outcome>({
    maxSize: KEPT_CHARACTERS,
    sizeCalculation: ({ rewritten }, key) => key.length + (rewritten?.sql.length ?? 0),
    ttl: REWRITE_LIFE_MS,
  });

  constructor(private readonly engine: Engine) {
    this.names = new HybridNames(engine);
    this.budgetMs = planningBudgetMs(engine.settings.environment);
    const given = SWITCH_NAMES.map(
      (name) => [name, engine.settings.environment[`OFFLOAD_${name.toUpperCase()}`] ?? ""] as const,
    );
    this.defaults = withSettings(
      DEFAULT_SWITCHES,
      given.filter(([, value]) => value),
    );
  }

  forget(): void {
    forgetStatistics();
    for (const kept of [this.outlines, this.viewMentions, this.outcomes]) kept.clear();
    this.literals.forget();
  }

  mayRewrite(sql: string): boolean {
    return sql.length <= MOST_REWRITTEN_CHARACTERS && this.names.mayMatch(sql);
  }

  async rewrite(statement: Statement, session: CallerSession): Promise<Statement | undefined> {
    const started = performance.now();
    const { sql } = statement;
    const { connection } = session;
    if (connection && this.namesakes.has(connection, sql)) return undefined;
    if (!(await this.names.matches(sql))) return undefined;
    const outcome = await this.outcomeOf(statement, session);
    if (!outcome && connection && isPlainScan(sql)) this.namesakes.add(connection, sql);
    if (!outcome) return undefined;
    const { rewritten, decisions, foreseen = [] } = outcome;
    for (const request of foreseen) giveHeadStart(this.engine, request);
    session.note?.({
      rewrite: { sql: rewritten?.sql, decisions: decisions.map(recordVerdict), elapsedMs: performance.now() - started },
    });
    return rewritten;
  }

  private async outcomeOf(statement: Statement, session: CallerSession): Promise<Outcome | undefined> {
    const general = statement.parameterTypes.length === 0 ? this.literals.generalize(statement.sql) : undefined;
    if (general) {
      const outcome = await this.consider(general.statement, session);
      if (!outcome) return undefined;
      const rewritten = outcome.isLookup && outcome.rewritten ? general.fill(outcome.rewritten) : undefined;
      if (rewritten || (outcome.isLookup && !outcome.rewritten)) return { ...outcome, rewritten };
      general.giveUp();
    }
    const outcome = await this.consider(statement, session);
    if (outcome?.isLookup) await this.literals.learn(statement.sql, session.signal);
    return outcome;
  }

  /** Undefined for a statement that reads no hybrid view. Only a bad switch is an error: all else runs as written. */
  async consider(statement: Statement, session: CallerSession, route?: Route): Promise<Outcome | undefined> {
    const { sql, parameterTypes } = statement;
    const { signal } = session;
    let key: string | undefined;
    let outcome: Outcome;
    try {
      const outline = this.outlines.get(sql) ?? (await runRewriteTask("outlineStatement", sql, { signal }));
      this.outlines.set(sql, outline);
      if (!outline.mentions) return undefined;
      const meanings = await askMeanings(session, outline.mentions, (views) => this.mentionsIn(views, signal));
      if (![...meanings.relations.values()].some(isReadableHybrid)) return undefined;
      key = route ? undefined : [sql, parameterTypes, meanings.fingerprint].join("\0");
      const known = key && this.outcomes.get(key);
      if (known) return known;
      const switches = withSettings(this.defaults, [...meanings.settings, ...outline.hints]);
      outcome = await this.make(statement, session, { meanings, switches, route });
    } catch (error) {
      if (error instanceof BadSwitch) throw error;
      if (!(error instanceof Refusal || error instanceof PlanningStopped)) key = undefined;
      outcome = {
        decisions: [
          declined("rewriting", error instanceof Refusal ? error.reason : { kind: "error", message: messageOf(error) }),
        ],
      };
    }
    // A canceled statement's look-ups fail, which says nothing of its next run.
    if (key && !signal?.aborted) this.outcomes.set(key, outcome);
    return outcome;
  }

  private async mentionsIn(definitions: readonly string[], signal: AbortSignal | undefined): Promise<Mentions> {
    const key = definitions.join("\0");
    const mentions = this.viewMentions.get(key) ?? (await runRewriteTask("mentionsInViews", definitions, { signal }));
    this.viewMentions.set(key, mentions);
    return mentions;
  }

  private async make(
    statement: Statement,
    session: CallerSession,
    given: { meanings: Meanings; switches: Switches; route: Route | undefined },
  ): Promise<Outcome> {
    const original = await session.describe(statement.sql, statement.parameterTypes);
    if (!original) throw new Error("PostgreSQL does not accept it");
    const { parameterTypes } = original;
    const request = { ...given, sql: statement.sql, parameterTypes, budget: new Budget(this.budgetMs) };
    const { sql: select, outer, decisions, isLookup, foreseen } = await planRewrite(this.engine, session, request);
    if (select === undefined) return { decisions, isLookup };

    const sql = outer ? outer.before + select + outer.after : select;
    const columnsOf = async (query: string) => JSON.stringify((await session.describe(query, parameterTypes))?.columns);
    const before = outer ? await columnsOf(outer.written) : JSON.stringify(original.columns);
    if (before === undefined || before !== (await columnsOf(select)))
      refuse({ kind: "mismatch", what: "the rewrite's list of columns", expected: "the statement's" });
    return { rewritten: { sql, parameterTypes }, decisions, isLookup, foreseen };
  }
}
