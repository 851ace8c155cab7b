// Turns a part of the plan into what a request holds: cold scans, with PostgreSQL's rows, keys and values sent along.

import { Translator } from "../emit/backend/selects.ts";
import { addJoinFiltersIn } from "../optimize/join-filters.ts";
import { asJoin, BOOL, fenced, filter, isAmong, isCall, join, loneScanOf } from "../plan/build.ts";
import {
  type Columns,
  columnsInAll,
  columnsOf,
  definedBy,
  givenBy,
  NO_COLUMNS,
  outerColumnsOf,
  readsOnly,
  rememberedByColumns,
  standsAlone,
  unionOf,
  usedBy,
} from "../plan/columns.ts";
import type { Aggregate, Join, Moved, Plan, Query, Scalar, Scan, SharedQuery } from "../plan/nodes.ts";
import {
  anywhere,
  dropsRows,
  holdsDeferred,
  holdsSubquery,
  isRepeatable,
  isScalar,
  isValue,
  isVolatile,
  readsCold,
} from "../plan/properties.ts";
import { coldRowsOf, type HybridTable } from "../plan/tables.ts";
import { descendantsOf, mapOperands, mapParts, plansIn, remembered } from "../plan/traverse.ts";
import { isCommonName } from "../plan/types.ts";
import { applied, attempt, Refusal, refuse, switchedOff, type Verdict } from "../verdict.ts";
import { movedRowCost } from "./costs.ts";
import { Dimensions, isDimension } from "./dimensions.ts";
import { rowsOf } from "./estimates.ts";
import { coldKeyUses, type KeyRequests, localFilters, movedRowConditions } from "./key-filters.ts";
import { labelOf, movedColumns, withinColdRows } from "./movement.ts";
import { withOwnConditions } from "./own-conditions.ts";
import type { Site } from "./site.ts";
import { preconditionsOf } from "./tier-pruning.ts";

/** It may have a collation from outside pg_catalog, which the connector may have no right to name. */
const hasUserCollation = anywhere(
  (part) => isScalar(part) && (isCall(part, "collate") || part.type?.collate?.includes(".") === true),
);

/** The columns of the tables and subqueries that a plan joins. */
export const presentIn = remembered((input: Plan): Columns => unionOf(plansIn({ input, outputs: [] }).map(definedBy)));

export const hotScanOf = remembered(
  (scan: Scan): Scan => (scan.table.kind === "hybrid" ? { ...scan, table: scan.table.hot } : scan),
);

/** The hot rows among a filter's keys must move, unless a filter of their own rules them out. */
const withOwnFilters = remembered(addJoinFiltersIn);

export const switchOf = ({ keys, measures }: Aggregate): "aggregation" | "distinct" =>
  measures.length > 0 || keys.length === 0 ? "aggregation" : "distinct";

/** One request, while it is being made. */
export interface Sending {
  readonly present: Columns;
  readonly verdicts: Verdict[];
  /** Only a join filter's keys are being sent, which neither a fallback nor a hot side works out again. */
  readonly isFilter?: boolean;
}

const isOwnFilter = (condition: Scalar, input: Plan): boolean =>
  readsOnly(condition, columnsOf(input)) && !readsCold(condition) && !isVolatile(condition);

export class Sender {
  readonly dimensions = new Dimensions();

  constructor(
    private readonly site: Site,
    readonly keyRequests: KeyRequests,
  ) {}

  /** Refuses a plan that reads what cannot be had in the backend. Its expressions are not tried here. */
  send(plan: Plan, needed: Columns, verdicts: Verdict[] = []): Plan {
    return this.plan(plan, needed, { present: presentIn(plan), verdicts });
  }

  /** The same for an expression of a request that is yet to be made. */
  readonly trial = remembered((value: Scalar) =>
    attempt(() => this.scalar(value, { present: NO_COLUMNS, verdicts: [] })),
  );

  /** The value as PostgreSQL sends it, unless the connector reads it by itself or it cannot be sent. */
  private readonly sentValue = remembered((value: Scalar): Scalar | false => {
    const isSendable = isValue(value) && !readsCold(value) && !holdsDeferred(value) && !hasUserCollation(value);
    // ESCAPE is part of LIKE's own syntax, and a row is no value by itself.
    const isWhole =
      !isCall(value, "function", "like_escape") && !isCall(value, "native", "RowExpr") && !isCall(value, "superset");
    if (!isSendable || !isWhole || (value.kind === "subquery" && value.query.outputs.length > 1)) return false;
    if (!holdsSubquery(value) && new Translator(this.site).over([]).isPlain(value)) return value;
    const type = value.type ?? this.site.typeOf(value);
    const name = type?.domain ? "" : (type?.name.replace(/\[\]$/, "") ?? "");
    // A document that no subquery gives is never too long to send, and the backend searches for a document's strings.
    const isDocument = name === "jsonb" && !holdsSubquery(value);
    return (isCommonName(name) || name === "interval" || isDocument) && { kind: "sent", value, type };
  });

  private scalar(value: Scalar, sending: Sending): Scalar {
    if (value.kind === "column" || value.kind === "constant") return value;
    return (
      this.sentValue(value) ||
      mapOperands(
        value,
        (operand) => this.scalar(operand, sending),
        (query) => this.query(query, sending),
      )
    );
  }

  private query({ input, outputs }: Query, sending: Sending): Query {
    return {
      input: this.plan(input, columnsInAll(outputs), sending),
      outputs: outputs.map((output) => this.scalar(output, sending)),
    };
  }

  private readonly shared = remembered((shared: SharedQuery) => {
    const verdicts: Verdict[] = [];
    const query = attempt(() => this.query(shared.query, { present: presentIn(shared.query.input), verdicts }));
    return query instanceof Refusal ? query : { shared: { name: shared.name, query }, verdicts };
  });

  private plan(plan: Plan, needed: Columns, sending: Sending): Plan {
    const { switches } = this.site;
    if (!readsCold(plan) && standsAlone(plan)) return this.moved(plan, needed, sending);
    if (plan.kind === "scan" || plan.kind === "join") return this.join(asJoin(plan), needed, sending);
    if (plan.kind === "shared") {
      const sent = this.shared(plan.shared);
      if (sent instanceof Refusal) throw sent;
      sending.verdicts.push(...sent.verdicts);
      return { ...plan, shared: sent.shared };
    }
    if (plan.kind === "set" && plan.columns.some(({ type }) => type?.name === "bpchar" && !type.modifier))
      refuse({ kind: "padding" });
    if (plan.kind === "aggregate") {
      const rule = switchOf(plan.partialOf ?? plan);
      if (!switches[rule]) refuse(switchedOff(rule));
      sending.verdicts.push(applied(rule === "distinct" ? "DISTINCT pushdown" : "aggregation pushdown"));
    }
    if (plan.kind === "sort" && dropsRows(plan)) {
      if (!switches.top_n) refuse(switchedOff("top_n"));
      sending.verdicts.push(applied("top-N pushdown"));
    }
    const below = unionOf([needed, usedBy(plan)]);
    return mapParts(
      plan,
      (input) => this.plan(input, below, sending),
      (value) => this.scalar(value, sending),
    );
  }

  /** Rows that a filter on a joined table rules out stay behind. */
  private readonly narrowed = rememberedByColumns((relation, needed): Plan => {
    const scan = loneScanOf(relation);
    if (!scan) return relation;
    const movingCost = rowsOf(relation) * movedRowCost(givenBy(relation, needed));
    return filter(relation, movedRowConditions(this.site, scan, movingCost, this.keyRequests));
  });

  private moved(relation: Plan, needed: Columns, sending: Sending, preconditions: readonly Scalar[] = []): Moved {
    const rows = this.narrowed(relation, needed);
    const columns = movedColumns(this.site, rows, needed);
    if (!sending.isFilter && !isRepeatable(relation)) refuse({ kind: "unrepeatable", what: labelOf(relation) });
    sending.verdicts.push(applied(`data movement of ${labelOf(rows)}`));
    const source = this.dimensions.inPlan(rows);
    return {
      kind: "moved",
      source: preconditions.length > 0 ? filter(fenced(source), preconditions) : source,
      columns,
    };
  }

  /** A dimension is found without the ranges, so that its other uses can share it. */
  private withinRanges(rows: Plan, ranges: readonly Scalar[]): Plan {
    return withOwnConditions(ranges.length > 0 && isDimension(rows) ? this.dimensions.inPlan(rows) : rows, ranges);
  }

  /** The conditions under which a hybrid view's sides have any row to give. */
  preconditions(scan: Scan, table: HybridTable, conditions: readonly Scalar[]) {
    const keys = localFilters(this.site, scan).map(({ column, keys }) => ({
      column,
      keys: this.dimensions.inQuery(keys),
    }));
    return preconditionsOf(
      this.site,
      table,
      conditions.filter((condition) => readsOnly(condition, columnsOf(scan))),
      keys,
    );
  }

  private keyConditions(scan: Scan, sending: Sending, isUnited: boolean): Scalar[] {
    return coldKeyUses(this.site, scan, sending.present, isUnited, sending.verdicts).flatMap(
      ({ filter, use }): Scalar[] => {
        const { column } = filter;
        if (use !== "subquery")
          return [
            {
              kind: "keys",
              type: BOOL,
              column,
              filter: { ...filter, keys: this.dimensions.inQuery(filter.keys) },
              rangeOnly: use === "range",
            },
          ];
        const sent = attempt(() =>
          isAmong(
            column,
            this.query(withOwnFilters(filter.keys), {
              present: presentIn(filter.keys.input),
              verdicts: [],
              isFilter: true,
            }),
          ),
        );
        // A filter only saves work, so one whose conditions the backend cannot apply is left out.
        return sent instanceof Refusal || !this.isExact(sent) ? [] : [sent];
      },
    );
  }

  private isExact(condition: Scalar): boolean {
    return new Translator(this.site).verdictOn([], condition).outcome === "exact";
  }

  /** A hybrid view's cold rows, and its hot rows beside them. */
  private united(
    scan: Scan,
    table: HybridTable,
    own: readonly Scalar[],
    around: Join,
    needed: Columns,
    sending: Sending,
  ): Plan {
    const [cold, columns] = [{ ...scan, table: coldRowsOf(table, undefined) }, givenBy(scan, needed)];
    const conditions = [...own.map((one) => this.scalar(one, sending)), ...this.keyConditions(cold, sending, true)];
    const hot = withOwnConditions(hotScanOf(scan), [...own, ...withinColdRows(scan, around)]);
    const moved = this.moved(hot, needed, sending, this.preconditions(scan, table, own).hot);
    const branches = [filter(cold, conditions), moved].map((input) => ({ input, outputs: columns }));
    return { kind: "set", operator: "UNION ALL", branches, columns };
  }

  private join(given: Join, needed: Columns, sending: Sending): Plan {
    const goesAlong = (input: Plan, condition: Scalar) => {
      if (!readsCold(input)) return standsAlone(input) && isOwnFilter(condition, input);
      const isHybrid = input.kind === "scan" && input.table.kind === "hybrid";
      return (
        isHybrid &&
        isOwnFilter(condition, input) &&
        descendantsOf(condition).every((part) => part.kind !== "subquery" || isValue(part))
      );
    };
    const owns = given.inputs.map((input) => given.conditions.filter((condition) => goesAlong(input, condition)));
    const taken = new Set(owns.flat());
    const rest = given.conditions.filter((condition) => !taken.has(condition));
    const below = unionOf([needed, columnsInAll(rest), ...given.inputs.map(outerColumnsOf)]);
    const keys: Scalar[] = [];
    const inputs = given.inputs.map((input, index) => {
      const own = owns[index] ?? [];
      if (input.kind !== "scan") return this.plan(withOwnConditions(input, own), below, sending);
      if (input.table.kind === "hybrid") return this.united(input, input.table, own, given, below, sending);
      if (input.table.kind !== "cold")
        return this.moved(
          this.withinRanges(withOwnConditions(input, own), withinColdRows(input, given)),
          below,
          sending,
        );
      keys.push(...this.keyConditions(input, sending, false));
      return input;
    });
    return join(inputs, [...rest.map((condition) => this.scalar(condition, sending)), ...keys]);
  }
}
