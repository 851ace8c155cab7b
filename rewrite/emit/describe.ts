import type { PlanColumn, Scalar } from "../plan/nodes.ts";
import { identifier } from "../postgres/parse.ts";
import { type Sql, term } from "./scalar-sql.ts";
import { Scope, SqlWriter } from "./sql-writer.ts";

const LONGEST_SUBJECT = 400;

class Describer extends SqlWriter {
  constructor(private readonly oneTable: boolean) {
    super();
  }

  protected override unknownColumn({ name, origin }: PlanColumn): Sql {
    return term(origin && !this.oneTable ? `${origin.alias}.${identifier(name)}` : identifier(name));
  }
}

/** A condition as its writer would know it. One table's columns need no alias. */
export function describeScalar(value: Scalar, oneTable = false): string {
  const shown = value.kind === "call" && value.form === "superset" ? (value.args[0] ?? value) : value;
  const { text } = new Describer(oneTable).scalar(shown, new Scope());
  return text.length > LONGEST_SUBJECT ? `${[...text.slice(0, LONGEST_SUBJECT)].join("")} …` : text;
}
