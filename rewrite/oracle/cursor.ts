import { refuse } from "../verdict.ts";
import type { Apply, Syntax } from "./syntax.ts";
import { type Token, tokenize } from "./tokens.ts";

/** The deepest nesting that is parsed: far more than a person or a plan writes, and far less than the stack holds. */
const DEEPEST = 200;

/** A place among the tokens of a text. */
export class Cursor {
  private readonly tokens: readonly Token[];
  private readonly heights = new Map<Syntax, number>();
  private open = 0;
  at = 0;

  constructor(private readonly source: string) {
    if (source.includes("<not feasible>")) refuse({ kind: "planText", problem: "notFeasible" });
    this.tokens = tokenize(source);
  }

  peek(ahead = 0): Token | undefined {
    return this.tokens[this.at + ahead];
  }

  next(...kinds: Token["kind"][]): Token {
    const token = this.peek();
    if (!token || !kinds.includes(token.kind)) this.unexpected();
    this.at++;
    return token;
  }

  /** Passes the next token if it is one of these keywords or symbols, and gives it. */
  take(...values: string[]): string | undefined {
    const token = this.peek();
    if ((token?.kind !== "word" && token?.kind !== "symbol") || !values.includes(token.value)) return undefined;
    this.at++;
    return token.value;
  }

  expect(...values: string[]): string {
    return this.take(...values) ?? this.unexpected();
  }

  unexpected(): never {
    const token = this.peek();
    if (token?.kind === "word" && token.value === "SELECT") refuse({ kind: "planText", problem: "subquery" });
    if (!token) refuse({ kind: "planText", problem: "stopsShort" });
    return refuse({ kind: "unreadable", from: this.source.slice(token.start, token.start + 20) });
  }

  /** The source text from the token at `first` to the last one passed. */
  textFrom(first: number): string {
    return this.source.slice(this.tokens[first]?.start, this.tokens[this.at - 1]?.end);
  }

  nested<T>(parse: () => T): T {
    if (++this.open > DEEPEST) refuse({ kind: "tooDeep", what: "it" });
    const parsed = parse();
    this.open--;
    return parsed;
  }

  /** Makes the node that began at the token `first` and has just ended. */
  apply(first: number, name: string, args: readonly Syntax[]): Apply {
    const node: Apply = { kind: "apply", name, args, text: this.textFrom(first) };
    const height = args.reduce((most, arg) => Math.max(most, this.heights.get(arg) ?? 0), 0) + 1;
    if (height > DEEPEST) refuse({ kind: "tooDeep", what: "it" });
    this.heights.set(node, height);
    return node;
  }
}
