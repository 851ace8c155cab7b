import type { Node } from "libpg-query";
import type { Expr } from "../plan.ts";
import type { TableFacts } from "../table.ts";
import type { TableName } from "../types.ts";
import { refuse } from "../untagged.ts";
import { replaceConstants } from "./constants.ts";
import { parseWithinLimits } from "./limits.ts";
import type { Locale } from "./operand.ts";
import { parseExpression } from "./parse.ts";
import { qualify } from "./qualify.ts";
import { SelectReader } from "./read-select.ts";
import { subjectOf } from "./split-statement.ts";
import { aliasOf, conjunctsOf, findAll, required, transform } from "./syntax.ts";

/** A condition on one table, written by a person. */
export class TableFilter {
  readonly alias: string;
  private readonly from: Node;
  private readonly condition: Node;

  constructor(
    text: string,
    name: TableName,
    private readonly table: TableFacts,
  ) {
    const from = { RangeVar: { schemaname: name.schema, relname: name.name } };
    const whereClause = parseExpression(text, parseWithinLimits);
    if (findAll(whereClause, "RangeVar").length) refuse("it reads another table");
    const qualified = qualify(
      { fromClause: [from], whereClause },
      { relation: () => ({ ...name, columns: table.columns }) },
    );
    this.from = required(qualified.fromClause?.[0]);
    this.alias = aliasOf(required(findAll(this.from, "RangeVar")[0]));
    this.condition = required(qualified.whereClause);
  }

  /** The parts that read no row and that only the RDBMS can work out, such as `current_date - 7`. */
  constants(locale: Locale): Node[] {
    const { expressions } = this.reader(locale);
    const found: Node[] = [];
    replaceConstants(this.condition, (constant) => {
      if (!expressions.isPlain(constant)) found.push(constant);
      return undefined;
    });
    return found;
  }

  /** Each conjunct, with the values of those parts in their places. */
  read(locale: Locale, values: ReadonlyMap<Node, Node>): { subject: string; condition: Expr }[] {
    const { expressions } = this.reader(locale);
    return conjunctsOf(this.condition).map((node) => ({
      subject: subjectOf(node, true),
      condition: expressions.condition(transform(node, (part) => values.get(part))),
    }));
  }

  private reader(locale: Locale): SelectReader {
    const reader = new SelectReader({ locale, table: () => this.table });
    reader.source(this.from);
    return reader;
  }
}
