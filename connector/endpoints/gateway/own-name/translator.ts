import { LRUCache } from "lru-cache";
import { inThread } from "../../../planning/pool.ts";
import { CREATION_SCHEMA, describeNames } from "../../../rdbms/postgres/cutover/gateway-objects.ts";
import type { CallerSession } from "../rewriter.ts";
import type { Translation, Translator } from "../translator.ts";
import type { CatalogRelation, FunctionFacts, OwnTable } from "./facts.ts";
import { migrationOf } from "./migration.ts";
import type { OwnNames } from "./own-names.ts";
import { type Template, templateOf } from "./templates.ts";
import * as tasks from "./translate-tasks.ts";
import { SWITCHES_TRIGGERS, sparingOwnTriggers } from "./trigger-switches.ts";

const runTask = inThread<typeof tasks>();

/** A shorter statement is translated sooner than a thread could be handed it. */
const MOST_INLINE_CHARACTERS = 2000;
const KEPT_CHARACTERS = 1024 * 1024;
const MOST_KEPT_NAMES = 10_000;

const OPENING = String.raw`^\s*(?:/\*[^*]*\*/\s*)?`;
/** Any other statement may change what a name means, as SET and CREATE TEMP TABLE do. */
const LEAVES_NAMES = new RegExp(
  `${OPENING}(?:select|insert|update|delete|merge|with|begin|start|savepoint|release|show|declare|fetch|close|deallocate)\\b`,
  "i",
);
const MAY_CHANGE_NAMES = /set_config|;\s*\S|\binto\s+(?:local\s+|global\s+)?temp/i;
const ENDS_TRANSACTION = new RegExp(`${OPENING}(?:commit|end|rollback|abort)\\b[\\w\\s"]*;?\\s*$`, "i");

const mayChangeNames = (sql: string): boolean => !LEAVES_NAMES.test(sql) || MAY_CHANGE_NAMES.test(sql);

const keyOf = (sql: string, isPrepared: boolean): string => (isPrepared ? `\0${sql}` : sql);

/** Translates one connection's statements, and remembers what their names mean for as long as that cannot have changed. */
export class OwnNameTranslator implements Translator {
  private readonly relations = new Map<string, OwnTable | CatalogRelation | null>();
  private readonly functions = new Map<string, FunctionFacts>();
  private readonly translations = new LRUCache<string, { translation: Translation | null }>({
    maxSize: KEPT_CHARACTERS,
    sizeCalculation: ({ translation }, sql) => sql.length + (translation?.before.join().length ?? 0) + 256,
  });
  private version: string | undefined;
  /** The open transaction may have changed a name's meaning, and its end may change it back. */
  private isUnsettled = false;

  constructor(private readonly names: OwnNames) {}

  get isActive(): boolean {
    return this.names.isAnyCutOver;
  }

  observe(sql: string, isIdle: boolean): void {
    const ends = ENDS_TRANSACTION.test(sql);
    const changes = !ends && mayChangeNames(sql);
    if (changes || (this.isUnsettled && (ends || isIdle))) this.forget();
    this.isUnsettled = changes || (this.isUnsettled && !isIdle);
  }

  mayTranslate(sql: string): boolean {
    return this.names.mayMatch(sql);
  }

  known(sql: string, isPrepared: boolean): Translation | null | undefined {
    const template = this.templateOf(sql);
    return template ? template.fill(this.kept(template.text, isPrepared)) : this.kept(sql, isPrepared);
  }

  knownAttempt(sql: string): string | undefined {
    const template = this.templateOf(sql);
    const attempt = this.kept(template?.text ?? sql, false)?.attempt;
    return attempt && template ? template.fillText(attempt) : attempt;
  }

  async translate(sql: string, isPrepared: boolean, session: CallerSession): Promise<Translation | null | undefined> {
    if (!(await this.names.matches(sql))) return null;
    const translateText = (text: string) => this.translateText(text, isPrepared, session);
    const sparing = SWITCHES_TRIGGERS.test(sql) && (await sparingOwnTriggers(sql, session));
    if (sparing) return (await translateText(sparing)) ?? { sql: sparing, before: [], mayRewrite: false };
    const template = this.templateOf(sql);
    return template ? template.fill(await translateText(template.text)) : translateText(sql);
  }

  private templateOf(sql: string): Template | undefined {
    return sql.length <= MOST_INLINE_CHARACTERS && !mayChangeNames(sql) ? templateOf(sql) : undefined;
  }

  private kept(sql: string, isPrepared: boolean): Translation | null | undefined {
    return this.names.isFresh && this.version === this.names.version
      ? this.translations.get(keyOf(sql, isPrepared))?.translation
      : undefined;
  }

  private async translateText(
    sql: string,
    isPrepared: boolean,
    session: CallerSession,
  ): Promise<Translation | null | undefined> {
    if (this.version !== this.names.version || this.relations.size > MOST_KEPT_NAMES) this.forget();
    this.version = this.names.version;
    const known = this.kept(sql, isPrepared);
    if (known !== undefined) return known;
    const { signal } = session;
    const isShort = sql.length <= MOST_INLINE_CHARACTERS;
    const used = isShort ? tasks.namesUsed(sql) : await runTask("namesUsed", sql, { signal });
    if (!used) return null;
    // A look-up would fix the snapshot before the lock is held. A lock on the view also locks the heap.
    if (used.isLock && (await session.query("SHOW transaction_isolation"))?.[0]?.[0] !== "read committed") return null;
    const holds = this.names.isMoving && !mayChangeNames(sql);
    const facts = await this.factsFor(used, session, holds);
    const isKept = !mayChangeNames(sql) && !used.creates && !holds;
    if (!isKept) this.forget();
    if (!facts) return undefined;
    const input = { sql, facts: { ...facts, isPrepared } };
    const made = isShort ? tasks.translateStatement(input) : await runTask("translateStatement", input, { signal });
    const isRefused = made?.isMasked && !(await session.describe(made.sql, [])) && (await session.describe(sql, []));
    const procedure = made?.change && (await migrationOf(made.change, made.sql, session, this.names.engine.settings));
    if (made?.change && !procedure) return undefined;
    const translation = made && !isRefused ? { ...made, procedure } : null;
    if (isKept) this.translations.set(keyOf(sql, isPrepared), { translation });
    return translation;
  }

  inClientsNames(text: string): string {
    // The error may come of a name that has changed its meaning.
    this.forget();
    return this.names.inOwnNames(text);
  }

  private forget(): void {
    if (this.relations.size + this.translations.size + this.functions.size === 0) return;
    this.relations.clear();
    this.functions.clear();
    this.translations.clear();
  }

  private async factsFor(used: tasks.NamesUsed, session: CallerSession, holds: boolean) {
    const relations = new Map(used.relations.map((name) => [name, this.relations.get(name) ?? null]));
    const functions = new Map(used.functions.map((name) => [name, this.functions.get(name)]));
    const isKnown =
      used.relations.every((name) => this.relations.has(name)) &&
      used.functions.every((name) => this.functions.has(name));
    if (!isKnown && this.names.isAnyCutOver) {
      const lists = [used.relations, used.functions].map((list) => JSON.stringify(list));
      const [row] =
        (await (holds
          ? session.queryHolding?.(describeNames(true), lists)
          : session.query(describeNames(false), lists))) ?? [];
      if (!row) return undefined;
      const [described = [], volatiles = [], userDefined = []] = row.map((json) => JSON.parse(json ?? "[]"));
      for (const [index, name] of used.relations.entries()) {
        const found = described[index] ?? null;
        if (found?.kind === "own") found.isRepacking ||= this.names.isRepacking(found.table.name);
        for (const map of [relations, this.relations]) map.set(name, found);
      }
      for (const name of used.functions) {
        const found = { isVolatile: volatiles.includes(name), isBuiltIn: !userDefined.includes(name) };
        for (const map of [functions, this.functions]) map.set(name, found);
      }
    }
    const creationSchema = used.creates ? (await session.query(CREATION_SCHEMA))?.[0]?.[0] : undefined;
    return { relations, functions, creationSchema: creationSchema ?? undefined };
  }
}
