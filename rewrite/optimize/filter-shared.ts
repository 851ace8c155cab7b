// A WITH query that is read several times need not work out the rows that none of its readers wants.
import { allOf, anyOf, filter } from "../plan/build.ts";
import { columnsIn, keyOf } from "../plan/columns.ts";
import type { Query, Scalar, SharedScan } from "../plan/nodes.ts";
import { holdsSubquery, isRepeatable, isVolatile, mayFail } from "../plan/properties.ts";
import { mapStatement, plansIn, substitute } from "../plan/traverse.ts";
import { pushFiltersIn } from "./push-filters.ts";

interface Reader {
  readonly scan: SharedScan;
  readonly conditions: readonly Scalar[];
}

const canMove = (value: Scalar): boolean => isRepeatable(value) && !mayFail(value) && !holdsSubquery(value);

function readersIn(query: Query): Reader[] {
  const plans = plansIn(query);
  const joins = new Map(
    plans.flatMap((plan) => (plan.kind === "join" ? plan.inputs.map((input) => [input, plan]) : [])),
  );
  return plans.flatMap((scan) =>
    scan.kind === "shared" ? [{ scan, conditions: joins.get(scan)?.conditions ?? [] }] : [],
  );
}

/** For each output that every reader tests: that it passes one reader's tests. */
const wantedBy = (readers: readonly Reader[], { outputs }: Query): Scalar[] =>
  outputs.flatMap((output, index) => {
    const tests = readers.map(({ scan, conditions }) => {
      const column = scan.columns[index];
      const own = conditions.filter(
        (one) => column && columnsIn(one).size === 1 && columnsIn(one).has(column) && canMove(one),
      );
      return own.map((one) => substitute(one, new Map(column && [[column, output]])));
    });
    if (!canMove(output) || tests.some((own) => own.length === 0)) return [];
    const [first = [], ...others] = new Map(tests.map((own) => [keyOf(allOf(own)), own])).values();
    return others.length > 0 ? [anyOf([first, ...others].map(allOf))] : first;
  });

export function filterShared(statement: Query): Query {
  const readers = new Map<string, Reader[]>();
  return mapStatement(statement, (given, shared) => {
    const conditions = shared && !isVolatile(given.input) ? wantedBy(readers.get(shared.name) ?? [], given) : [];
    const query = conditions.length > 0 ? pushFiltersIn({ ...given, input: filter(given.input, conditions) }) : given;
    for (const reader of readersIn(query)) {
      const { name } = reader.scan.shared;
      readers.set(name, [...(readers.get(name) ?? []), reader]);
    }
    return query;
  });
}
