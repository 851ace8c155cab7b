// The condition that chooses cold rows is evaluated for years, in every reader's and writer's session. So it may hold
// only what gives the same result in all of them: no conversion that Oracle would choose, no clock, no user's function.

import { COMPARISONS } from "../../../../rewrite/backend-tree.ts";
import { type DeclaredColumn, type Family, oracleTypeOf } from "../../../../rewrite/oracle/column-types.ts";
import { parseCondition } from "../../../../rewrite/oracle/parse.ts";
import { type Apply, columnsIn, type Syntax } from "../../../../rewrite/oracle/syntax.ts";
import { displayName, quoteName, quoteText } from "../../../../rewrite/quote.ts";
import { Refusal } from "../../../../rewrite/verdict.ts";
import { failRequest, RequestError, UserError } from "../../../errors.ts";
import { canonicalKey, literalOf, plainNumber } from "./literals.ts";

type Kind = "number" | "text" | "time" | "instant";

const KINDS: Partial<Record<Family, Kind>> = {
  number: "number",
  char: "text",
  varchar: "text",
  date: "time",
  timestamp: "time",
  localZoned: "instant",
};

/** The functions that a predicate may call, each with the family of its result and then those of its arguments. */
const FUNCTIONS: Readonly<Record<string, readonly [Family, ...Family[]]>> = {
  ABS: ["number", "number"],
  MOD: ["number", "number", "number"],
  LENGTH: ["number", "varchar"],
  UPPER: ["varchar", "varchar"],
  LOWER: ["varchar", "varchar"],
  SUBSTR: ["varchar", "varchar", "number", "number"],
  TRUNC: ["date", "date"],
};

interface Typed {
  readonly sql: string;
  readonly family: Family;
}

/** A constant's text; undefined for anything else. */
export function constantText(node: Syntax): string | undefined {
  if (node.kind !== "apply") return node.kind === "number" || node.kind === "string" ? node.value : undefined;
  const [first, mask] = node.args;
  if (first?.kind === "number" && node.name.startsWith("SIGN ")) return node.name.slice(-1) + first.value;
  const dated = node.name === "TO_DATE" && mask?.kind === "string" && /^S?YYYY-MM-DD( HH24:MI:SS)?$/i.test(mask.value);
  return first?.kind === "string" && (dated || node.name.endsWith(" LITERAL")) ? first.value : undefined;
}

export const joined = (conditions: readonly string[], operator: "AND" | "OR"): string =>
  conditions.length === 1 ? conditions.join() : conditions.map((one) => `(${one})`).join(` ${operator} `);

class Normaliser {
  constructor(private readonly columns: readonly DeclaredColumn[]) {}

  condition(node: Syntax): string {
    if (node.kind !== "apply") return failRequest(`${node.text} is not a condition`);
    const { name, args } = node;
    if (name === "AND" || name === "OR") return joined(args.map(this.condition, this), name);
    if (name === "NOT") return `NOT (${this.condition(args[0] as Syntax)})`;
    if (name === "IS NULL") return `${this.value(args[0] as Syntax).sql} IS NULL`;
    if (!["IN", "BETWEEN", "LIKE", ...COMPARISONS].includes(name)) failRequest(`${node.text} is not a plain condition`);
    const lead = args.find((arg) => constantText(arg) === undefined) ?? failRequest(`${node.text} names no column`);
    const family = name === "LIKE" ? "varchar" : this.value(lead).family;
    const [left, ...rest] = args.map((arg) => this.valueAs(arg, family));
    if (name === "IN") return `${left} IN (${rest.join(", ")})`;
    return `${left} ${name} ${rest.join(name === "LIKE" ? " ESCAPE " : " AND ")}`;
  }

  private valueAs(node: Syntax, family: Family): string {
    const kind = KINDS[family] ?? failRequest("only numbers, text, dates and timestamps can be compared");
    const text = constantText(node);
    if (text === undefined) {
      const value = this.value(node);
      return KINDS[value.family] === kind ? value.sql : failRequest(`${node.text} would have to be converted`);
    }
    if (kind === "text" && node.kind !== "string") failRequest(`${node.text} is compared with text`);
    const advice = { number: "a number", text: "text", time: "YYYY-MM-DD HH:MI:SS", instant: "a time with an offset" };
    return literalOf(family, canonicalKey(family, text) ?? failRequest(`${quoteText(text)} is not ${advice[kind]}`));
  }

  private value(node: Syntax): Typed {
    if (node.kind === "apply") return this.call(node);
    if (node.kind === "number") return { sql: plainNumber(node.value) ?? failRequest("a float"), family: "number" };
    if (node.kind !== "column" || node.qualifier || node.outer) return failRequest(`${node.text} is not a column`);
    const column =
      this.columns.find(({ name }) => name === node.name) ?? failRequest(`there is no column ${node.text}`);
    const { family, national } = oracleTypeOf(column);
    if (national || family.endsWith("lob")) failRequest(`${displayName(column.name)} is of type ${column.declared}`);
    if (column.type.kind === "text" && !column.type.collation.deterministic) {
      failRequest(`${displayName(column.name)} has a collation of its own`);
    }
    return { sql: quoteName(column.name), family };
  }

  private call({ name, args, text }: Apply): Typed {
    if (["+", "-", "*"].includes(name)) {
      return { sql: `(${args.map((arg) => this.valueAs(arg, "number")).join(` ${name} `)})`, family: "number" };
    }
    if (/^EXTRACT (YEAR|MONTH|DAY)$/.test(name)) {
      return { sql: `EXTRACT(${name.slice(8)} FROM ${this.valueAs(args[0] as Syntax, "date")})`, family: "number" };
    }
    const [family, ...wanted] = Object.hasOwn(FUNCTIONS, name) ? (FUNCTIONS[name] ?? []) : [];
    if (!family || args.length > wanted.length) failRequest(`${text} may change with the time or the session`);
    return { sql: `${name}(${args.map((arg, at) => this.valueAs(arg, wanted[at] as Family)).join(", ")})`, family };
  }
}

/** The predicate's normal form: every column is quoted, and every constant has the type of what it is compared with. */
export function normalisePredicate(columns: readonly DeclaredColumn[], text: string): string {
  try {
    const syntax = parseCondition(text, { fromPlan: false });
    const sql = new Normaliser(columns).condition(syntax);
    return columnsIn(syntax).length > 0 ? sql : failRequest("it names no column");
  } catch (error) {
    if (!(error instanceof Refusal || error instanceof RequestError)) throw error;
    throw new UserError(
      `The predicate cannot be used: ${error.message}`,
      `Compare columns with constants; of functions, use only EXTRACT, ${Object.keys(FUNCTIONS).join(", ")}`,
    );
  }
}
