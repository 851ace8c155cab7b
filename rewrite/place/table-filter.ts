import type { Node } from "libpg-query";
import type { Expr } from "../backend-tree.ts";
import type { TableFacts } from "../cold/table.ts";
import type { Target } from "../emit/backend/expressions.ts";
import { Translator } from "../emit/backend/selects.ts";
import { describeScalar } from "../emit/describe.ts";
import { Scope, SqlWriter } from "../emit/sql-writer.ts";
import { asJoin, isCall, loneScanOf } from "../plan/build.ts";
import type { Scalar } from "../plan/nodes.ts";
import { isValue } from "../plan/properties.ts";
import { replaceIn } from "../plan/traverse.ts";
import { parseWithinLimits } from "../postgres/limits.ts";
import { parseExpression } from "../postgres/parse.ts";
import { findAll, required } from "../postgres/syntax.ts";
import type { TableName } from "../types.ts";
import { refuse } from "../verdict.ts";
import { bindCold } from "./statement.ts";

/** A condition on one table, written by a person. */
export class TableFilter {
  readonly alias: string;
  private readonly conditions: readonly Scalar[];

  constructor(text: string, name: TableName, table: TableFacts) {
    const from = { RangeVar: { schemaname: name.schema, relname: name.name } };
    const whereClause = parseExpression(text, parseWithinLimits);
    if (findAll(whereClause, "RangeVar").length) refuse({ kind: "notAllowed", what: "reading another table" });
    const { input } = bindCold({ fromClause: [from], whereClause }, { table: () => table });
    this.alias = loneScanOf(input)?.alias ?? "";
    this.conditions = asJoin(input).conditions;
  }

  /** The parts that read no row and that only the RDBMS can work out, such as `current_date - 7`, each with its SQL. */
  constants(target: Target): Map<Scalar, string> {
    const expressions = new Translator(target).over([]);
    const found = new Map<Scalar, string>();
    for (const condition of this.conditions) {
      replaceIn(condition, (part) => {
        // ESCAPE is part of LIKE's own syntax.
        if (!isValue(part) || isCall(part, "function", "like_escape")) return undefined;
        if (!expressions.isPlain(part)) found.set(part, new SqlWriter().scalar(part, new Scope()).text);
        return part;
      });
    }
    return found;
  }

  /** Each conjunct, with the literals that those parts came to in their places. */
  read(target: Target, literals: ReadonlyMap<Scalar, Node>): { subject: string; condition: Expr }[] {
    const expressions = new Translator(target).over([]);
    const bound = (val: Node) =>
      required(
        bindCold(
          { targetList: [{ ResTarget: { val } }] },
          { table: () => refuse({ kind: "notAllowed", what: "a table" }) },
        ).input,
      );
    const literalFor = (part: Scalar) => {
      const literal = literals.get(part);
      const plan = literal && bound(literal);
      return plan?.kind === "project" ? plan.definitions[0]?.value : undefined;
    };
    return this.conditions.map((condition) => ({
      subject: describeScalar(condition, true),
      condition: expressions.condition(replaceIn(condition, literalFor)),
    }));
  }
}
