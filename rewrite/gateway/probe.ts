import type { Node, SelectStmt } from "libpg-query";
import { estimateRows } from "../estimate.ts";
import { descendantsOf, type Expr, type Select } from "../plan.ts";
import { replaceConstants } from "../postgres/constants.ts";
import { holdsDeferred } from "../postgres/deferred.ts";
import { SelectReader } from "../postgres/read-select.ts";
import { expression, query } from "../postgres/template.ts";
import { Printer } from "../print/printer.ts";
import { type PushedFilter, pushFilter } from "../push-filter.ts";
import type { TableFacts } from "../table.ts";
import { refuse } from "../untagged.ts";
import { attempt, Refusal } from "../verdict.ts";
import type { Rewriting } from "./context.ts";
import { hasUserCollation, isValue, tableItemsIn } from "./inspect.ts";

/** Tries parts of a statement on the backend's printer, as the connector will when they arrive. */
export class Probe {
  private readonly reader: SelectReader;
  private readonly printer: Printer;
  private readonly rowsByVersion = new Map<string, number>();

  /** `items` are the FROM items whose columns the parts may use. */
  constructor(
    private readonly rewriting: Rewriting,
    items: readonly Node[] = [],
    factsByVersion: Readonly<Record<string, TableFacts>> = {},
  ) {
    const { locale, dialect } = rewriting.catalog;
    this.printer = new Printer(dialect);
    this.reader = new SelectReader({
      locale,
      isFragment: true,
      table: (name) => {
        const { facts } = rewriting.tableOf({ RangeVar: name }) ?? refuse(`the size of ${name.relname} is not known`);
        this.rowsByVersion.set(facts.version, facts.rows);
        return factsByVersion[facts.version] ?? facts;
      },
    });
    for (const item of items) this.reader.source(this.withSamples(item));
  }

  /**
   * Offers each part that PostgreSQL will work out in the caller's session, and send as a value: a parameter, `now()`,
   * a subquery that stands alone.
   */
  private replaceValues<T>(tree: T, replace: (value: Node, type: string) => Node): T {
    const { rewriting } = this;
    return replaceConstants(tree, (constant) => {
      if (this.reader.expressions.isPlain(constant) || !isValue(rewriting, constant)) return undefined;
      if (holdsDeferred(constant) || hasUserCollation(rewriting, constant)) return undefined;
      const type = rewriting.typeOf(query`SELECT ${constant}`);
      return type === undefined ? undefined : replace(constant, type);
    });
  }

  valuesIn(tree: unknown): Node[] {
    const values: Node[] = [];
    this.replaceValues(tree, (value) => {
      values.push(value);
      return value;
    });
    return values;
  }

  /** All of it was read, and the backend is only unsure of some rows. */
  isDoubtful(node: Node): boolean {
    return !descendantsOf(this.reader.expressions.condition(this.withSamples(node))).some(
      ({ kind }) => kind === "opaque" || kind === "subquery",
    );
  }

  condition(node: Node): PushedFilter {
    return pushFilter(this.reader.expressions.condition(this.withSamples(node)), this.rewriting.catalog.dialect);
  }

  /** Its typed form, if the backend computes it exactly. */
  value(node: Node): Expr | Refusal {
    return attempt(() => {
      const value = this.reader.expressions.value(this.withSamples(node));
      this.printer.expression(value);
      return value;
    });
  }

  accepts(node: Node): boolean {
    return !(this.value(node) instanceof Refusal);
  }

  read(select: SelectStmt): Select {
    return this.reader.select(this.withSamples(select));
  }

  /** Refuses a select that the backend would not run whole. */
  check(select: SelectStmt): Select {
    const read = this.read(select);
    this.printer.select(read);
    return read;
  }

  rows(select: Select): number {
    return estimateRows(select, (version) => this.rowsByVersion.get(version) ?? 0);
  }

  /** The tables that a tree would read in the backend. Those of its values stay in PostgreSQL. */
  tableItems(tree: unknown): Node[] {
    return tableItemsIn(this.withSamples(tree));
  }

  withSamples<T>(tree: T): T {
    return this.replaceValues(tree, (_, type) =>
      type === "interval" ? expression`interval '1 day'` : expression`NULL::${type}`,
    );
  }
}
