// Turns a part into the request that reads its cold side. PostgreSQL writes the request out when the statement runs,
// with that moment's values, keys and moved rows in it.

import type { Node, SelectStmt } from "libpg-query";
import { type Placement, placementsOf } from "../postgres/joins.ts";
import { checkRoomForValues } from "../postgres/limits.ts";
import { printStatement, splitAtParameters } from "../postgres/parse.ts";
import { columnNode, conjunction, findAll, required, transform } from "../postgres/syntax.ts";
import { derivedTable, expression, plainSelect, query, tableNode, unionAll } from "../postgres/template.ts";
import { displayTable, quoteName, quoteText } from "../quote.ts";
import { refuse } from "../untagged.ts";
import type { Verdict } from "../verdict.ts";
import { applied, type HybridTable, type Rewriting, switchedOff } from "./context.ts";
import { overColdRows } from "./fallback.ts";
import { andWhere, editFrom } from "./from-clause.ts";
import { aliasOfItem, usedColumns } from "./inspect.ts";
import { Probe } from "./probe.ts";
import { asSqlText, ifPartsFit, lengthOfValue, measuredFilter, measuredValue, partNode } from "./request-size.ts";
import { withoutHotRows } from "./rules/branch-pruning.ts";
import { areApart } from "./rules/cold-range.ts";
import { checkSize, localConditions, type Movement, move } from "./rules/data-movement.ts";
import { RULE_NAMES } from "./switches.ts";

/** The schema in which a fragment names tables, each by its id. */
const SCHEMA = "tierline";

/** Holes are numbered past any parameter that PostgreSQL allows, so a caller's `$1` is never taken for one. */
const FIRST_HOLE = 65_536;

/** A place in the fragment's text. A filter's and moved rows' expressions give SQL; a value is one from the statement. */
type Hole = { readonly filter: Node } | { readonly rows: Node } | { readonly value: Node };

const textNode = (sval: string): Node => ({ A_Const: { sval: { sval } } });

const concatenated = (pieces: readonly Node[]): Node => pieces.reduce((text, piece) => expression`${text} || ${piece}`);

/** Refuses a select that reads what cannot be had in the backend. */
export class FragmentWriter {
  readonly verdicts: Verdict[] = [];
  readonly movements: Movement[] = [];
  movesHotRows = false;
  private readonly holes: Hole[] = [];
  /** What must be true of each table's cold view for the fragment to be right. */
  private readonly assumptions = new Map<HybridTable, Node[]>();
  private readonly coldOnly = new Map<string, HybridTable>();
  private readonly select: SelectStmt;

  /** The anchor gives its cold rows alone. Any other hybrid view gives all its rows. */
  constructor(
    private readonly rewriting: Rewriting,
    private readonly given: SelectStmt,
    private readonly anchor?: { readonly alias: string; readonly assumption: Node | undefined },
  ) {
    this.select = this.placeTables(given, true);
    checkSize(this.movements);
  }

  /**
   * Gives the request: a line of JSON, then the SELECT. `filters` give further conditions as SQL text, or null where
   * nothing can match, which makes the request null. Where it would be too large, it gives its fallback instead.
   */
  request(filters: readonly Node[], divided: string | undefined, rewriteValue: (value: Node) => Node): Node {
    const { rewriting } = this;
    const conditions = filters.map((filter) => this.hole({ filter }));
    const statement = { SelectStmt: andWhere(this.select, conditions) };
    const sql = printStatement(statement);
    checkRoomForValues(statement, sql);
    const parts: Node[] = [];
    const measured = (part: Node) => partNode(parts.push(part) - 1);
    const pieces = splitAtParameters(sql).map((piece) => {
      if (typeof piece === "string") return textNode(piece);
      const hole = this.holes[piece - FIRST_HOLE] ?? refuse("a parameter's type is not pushed");
      if ("filter" in hole) return measuredFilter(hole.filter, filters.length);
      if ("rows" in hole) return measured(hole.rows);
      const [value, length] = [rewriteValue(hole.value), lengthOfValue(rewriting, hole.value)];
      return length ? measured(measuredValue(value, length)) : asSqlText(value);
    });
    const tickets = [...this.assumptions].map(([table, assumed]): Node => {
      const ticket = { ...query`SELECT ticket FROM ${table.coldView}`, whereClause: conjunction(assumed) };
      return expression`(${{ SelectStmt: ticket }})`;
    });
    const fixed = { divided, off: RULE_NAMES.filter((rule) => !rewriting.isOn(rule)) };
    const header = expression`jsonb_build_object('tickets', ARRAY[${tickets}], 'timeZone', current_setting('TimeZone')) || ${quoteText(JSON.stringify(fixed))}::jsonb`;
    const request = concatenated([expression`${header}::text || chr(10)`, ...pieces]);
    return parts.length > 0 ? ifPartsFit(parts, request, this.fallback()) : request;
  }

  /** SQL for PostgreSQL that gives the same rows. It is empty for buckets, whose route gives up before it reads any. */
  private fallback(): Node {
    const { rewriting, given, anchor } = this;
    if (rewriting.inBuckets) return textNode("");
    const requestFor = (scan: SelectStmt) =>
      new FragmentWriter(rewriting, scan, anchor).request([], undefined, (value) => value);
    // Where no hot row can match, the hybrid view itself gives just the cold rows.
    const select = anchor && !anchor.assumption ? overColdRows(rewriting, given, anchor.alias, requestFor) : given;
    return concatenated(
      splitAtParameters(printStatement({ SelectStmt: select })).map((piece) =>
        typeof piece === "string" ? textNode(piece) : asSqlText({ ParamRef: { number: piece } }),
      ),
    );
  }

  private hole(hole: Hole): Node {
    return { ParamRef: { number: FIRST_HOLE + this.holes.push(hole) - 1 } };
  }

  private placeTables(select: SelectStmt, outermost = false): SelectStmt {
    const { rewriting } = this;
    const placements = placementsOf(select).filter(({ item }) => "RangeVar" in item);
    for (const placement of placements) this.noteColdRows(placement);
    const beforeMoving = new Set(placements.flatMap((placement) => this.appliedFirst(placement)));
    const kept = editFrom(select, (item) => item, beforeMoving);
    const replacements = new Map(
      placements.map((placement) => [
        aliasOfItem(placement.item),
        this.relation(placement, placements, kept, outermost),
      ]),
    );
    const values = new Set(new Probe(rewriting).valuesIn(kept));
    const inner = (branch: SelectStmt | undefined) => branch && this.placeTables(branch);
    const placed = transform({ ...kept, larg: undefined, rarg: undefined }, (node) => {
      if (values.has(node)) return this.hole({ value: node });
      if ("SelectStmt" in node) return { SelectStmt: this.placeTables(node.SelectStmt) };
      return "RangeVar" in node ? replacements.get(aliasOfItem(node)) : undefined;
    });
    return { ...placed, larg: inner(select.larg), rarg: inner(select.rarg) };
  }

  /** The conditions that are applied to a relation's rows before they move, and so need none of its columns after. */
  private appliedFirst(placement: Placement): Node[] {
    const { rewriting } = this;
    const table = rewriting.hybridOf(placement.item);
    if (!table) return localConditions(rewriting, placement);
    // With no hot row to add, it stays a bare table, which a stored join can stand in for.
    if (this.coldOnly.has(aliasOfItem(placement.item)) || areApart(placement, table, this.coldOnly)) return [];
    const probe = new Probe(rewriting);
    return localConditions(rewriting, placement).filter(
      (node) => findAll(node, "SubLink").length === 0 && probe.valuesIn(node).length === 0,
    );
  }

  private noteColdRows(placement: Placement): void {
    const table = this.rewriting.hybridOf(placement.item);
    if (!table) return;
    const alias = aliasOfItem(placement.item);
    const isAnchor = alias === this.anchor?.alias;
    if (!isAnchor && this.assumptions.size > 0 && !this.rewriting.isOn("join_pushdown"))
      refuse(switchedOff("join_pushdown"));
    const assumption = isAnchor ? this.anchor?.assumption : withoutHotRows(this.rewriting, placement, table);
    this.assumptions.set(table, [...(this.assumptions.get(table) ?? []), ...(assumption ? [assumption] : [])]);
    if (isAnchor || assumption) this.coldOnly.set(alias, table);
  }

  private relation(placement: Placement, neighbours: Placement[], select: SelectStmt, outermost: boolean): Node {
    const { rewriting } = this;
    const alias = aliasOfItem(placement.item);
    const table = rewriting.tableOf(placement.item) ?? refuse(`the size of ${alias} is not known`);
    const cold = table.kind === "hybrid" ? tableNode(SCHEMA, table.tableId, alias) : undefined;
    if (cold && this.coldOnly.has(alias)) return cold;
    const names = usedColumns(select, alias);
    const held = table.kind === "hybrid" ? table.hot : table;
    const movement = move(rewriting, placement, held, names, this.coldOnly, neighbours);
    this.movements.push(movement);
    this.movesHotRows ||= cold !== undefined;
    this.verdicts.push(applied(`data movement of ${cold ? "the hot rows of " : ""}${displayTable(table.name)}`));
    const columns = names.length ? `(${names.map(quoteName).join(", ")})` : "";
    // Where every row needs one of the table's and it has none, the request is null and is not sent.
    const needed = outermost && !cold && !placement.nullable;
    const text = { SelectStmt: { ...movement.arrays, havingClause: needed ? expression`count(*) > 0` : undefined } };
    const moved = query`SELECT FROM unnest(${this.hole({ rows: expression`(${text})` })}) ${quoteName(alias)}${columns}`;
    if (!cold) return required(moved.fromClause?.[0]);
    const targetList = names.length
      ? names.map((name) => ({ ResTarget: { val: columnNode(alias, name) } }))
      : undefined;
    const whereClause = conjunction(this.appliedFirst(placement));
    const stored = plainSelect({ targetList, fromClause: [cold], whereClause });
    return derivedTable(unionAll(stored, { ...moved, targetList }), alias);
  }
}
