// Many clients write values into their statements, so no text comes twice, and planning each would take longer than
// running it. Small queries that differ only in compared values share the rewrite of one text with parameters.
import { LRUCache } from "lru-cache";
import { splitAtParameters } from "../../../../rewrite/postgres/parse.ts";
import { HIDES_LITERALS, NAME_OR_LITERAL } from "../literal-pattern.ts";
import type { Statement } from "../rewriter.ts";
import { runRewriteTask, TYPE_NAMES, TYPE_OIDS } from "./plan-rewrite.ts";

const LONGEST_TEXT = 8192;
const MOST_SHAPES = 1000;
/** A shape that was given up gets another chance after this long. */
const SHAPE_LIFE_MS = 300_000;

/** The type that PostgreSQL gives a literal. It infers that of a string, as it does for a parameter of type 0. */
function typeOidOf(literal: string): number {
  if (literal.startsWith("'")) return 0;
  const fits = (bits: bigint) => !literal.includes(".") && BigInt(literal) < 2n ** (bits - 1n);
  return TYPE_OIDS[fits(32n) ? "int4" : fits(64n) ? "int8" : "numeric"][0];
}

/** A statement's literals, and the text around them. */
interface Split {
  readonly between: readonly string[];
  readonly literals: readonly string[];
  readonly key: string;
}

function split(sql: string): Split | undefined {
  if (sql.length > LONGEST_TEXT || HIDES_LITERALS.test(sql)) return undefined;
  const [between, literals]: [string[], string[]] = [[], []];
  let done = 0;
  for (const { 0: text, 1: name, index } of sql.matchAll(NAME_OR_LITERAL)) {
    if (name) continue;
    between.push(sql.slice(done, index));
    literals.push(text);
    done = index + text.length;
  }
  between.push(sql.slice(done));
  return literals.length > 0
    ? { between, literals, key: `${between.join("\0")}\0${literals.map(typeOidOf)}` }
    : undefined;
}

/** What is known of the statements that share their text but for literals. */
interface Shape {
  readonly first: readonly string[];
  /** The positions of the literals that a parameter may replace, and of those that have been seen to change. */
  readonly compared: readonly number[];
  readonly varying: Set<number>;
}

export interface Generalized {
  readonly statement: Statement;
  /** Writes the literals into the statement's rewrite. Undefined if the type of one has no fixed name. */
  fill(rewritten: Statement): Statement | undefined;
  /** Has such statements planned one by one from now on. */
  giveUp(): void;
}

export class Literals {
  private readonly shapes = new LRUCache<string, Shape>({ max: MOST_SHAPES, ttl: SHAPE_LIFE_MS });
  private readonly pieces = new WeakMap<Statement, readonly (string | number)[]>();

  forget(): void {
    this.shapes.clear();
  }

  /** Notes a small query, so that others of its shape are generalized. */
  async learn(sql: string, signal: AbortSignal | undefined): Promise<void> {
    const { key, between = [], literals = [] } = split(sql) ?? {};
    if (!key || this.shapes.has(key)) return;
    const locations = await runRewriteTask("comparedLiterals", sql, { signal });
    let location = 0;
    const compared = literals.flatMap((_, at) => {
      location += Buffer.byteLength((literals[at - 1] ?? "") + between[at]);
      return locations.includes(location) ? [at] : [];
    });
    this.shapes.set(key, { first: literals, compared, varying: new Set() });
  }

  generalize(sql: string): Generalized | undefined {
    const { key = "", between = [], literals = [] } = (this.shapes.size > 0 && split(sql)) || {};
    const shape = this.shapes.get(key);
    if (!shape) return undefined;
    for (const at of shape.compared) if (literals[at] !== shape.first[at]) shape.varying.add(at);
    if (shape.varying.size === 0) return undefined;
    const values: string[] = [];
    const text = literals.map(
      (literal, at) => between[at] + (shape.varying.has(at) ? ` $${values.push(literal)} ` : literal),
    );
    return {
      statement: { sql: text.join("") + between.at(-1), parameterTypes: values.map(typeOidOf) },
      fill: (rewritten) => this.filled(rewritten, values),
      giveUp: () => this.shapes.set(key, { first: [], compared: [], varying: new Set() }),
    };
  }

  private filled(rewritten: Statement, values: readonly string[]): Statement | undefined {
    const types = rewritten.parameterTypes.map((oid) => TYPE_NAMES.get(oid));
    if (types.includes(undefined)) return undefined;
    const pieces = this.pieces.get(rewritten) ?? splitAtParameters(rewritten.sql);
    this.pieces.set(rewritten, pieces);
    const sql = pieces.map((piece) =>
      typeof piece === "string" ? piece : `(${values[piece - 1]}::pg_catalog.${types[piece - 1]})`,
    );
    return { sql: sql.join(""), parameterTypes: [] };
  }
}
