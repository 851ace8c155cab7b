// A join filter whose keys lie in cold rows. The connector sends them to PostgreSQL as one bitmap, which parallel workers
// test in a fraction of the time that a join with a list of keys takes.
import { requestSignatureOf } from "../emit/signature.ts";
import { BOOL, call, join, measure, native, newColumn, readShared, scalarSubquery } from "../plan/build.ts";
import type { JoinFilter, Plan, PlanColumn, Query, Request, Scalar, SharedQuery } from "../plan/nodes.ts";
import { remembered } from "../plan/traverse.ts";
import { isInteger } from "../plan/types.ts";
import { MOST_KEY_BITS } from "../postgres/limits.ts";
import { attempt, Refusal } from "../verdict.ts";
import { estimateOfColumn, rowsOf } from "./estimates.ts";
import type { Requests } from "./requests.ts";

/** With this many bits for each key, under one in a hundred other values passes too. */
const BITS_PER_KEY = 128;
const FEWEST_BITS = 2 ** 16;
/** The backend removes repeats first where a key has over this many rows. */
const MOST_REPEATS = 4;

const BYTES = { name: "bytea" };

/** Two keys that lie closer together than the bitmap is long never share a bit. An odd length spreads those with gaps. */
function bitsFor(keys: Plan, key: PlanColumn): number {
  const { distinct, range } = estimateOfColumn(keys, key);
  const wanted = Math.min(distinct * BITS_PER_KEY, range ? range[1] - range[0] + 1 : Infinity);
  return Math.min(Math.max(Math.ceil(wanted), FEWEST_BITS) | 1, MOST_KEY_BITS);
}

export class KeyBitmaps {
  private readonly known = new Map<string, SharedQuery | undefined>();

  constructor(private readonly requests: Requests) {}

  /** A condition that is true at least of the rows that pass the filter. Undefined if the backend cannot give the keys. */
  condition({ column, keys }: JoinFilter): Scalar | undefined {
    const shared = isInteger(column.type) ? this.shared(keys) : undefined;
    const { bitmap, columns } = (shared?.query.input ?? {}) as Partial<Request>;
    if (!shared || !bitmap || !columns) return undefined;
    const bytes = scalarSubquery({ input: readShared(shared, columns), outputs: columns });
    const pieces = ["pg_catalog.get_bit(", ", pg_catalog.int8abs(", `::pg_catalog.int8 % ${bitmap.bits})) = 1`];
    return call("native", "", [bytes, column], { pieces, type: BOOL, among: keys });
  }

  /** Filters with the same keys share one request. */
  private readonly shared = remembered((keys: Query): SharedQuery | undefined => {
    const signature = requestSignatureOf(keys);
    if (!this.known.has(signature)) {
      const request = attempt(() => this.requestFor(keys));
      const query = request && !(request instanceof Refusal) && { input: request, outputs: request.columns };
      this.known.set(signature, query ? { name: "key_bitmap", query } : undefined);
    }
    return this.known.get(signature);
  });

  private requestFor({ input, outputs: [key] }: Query): Request | undefined {
    if (key?.kind !== "column" || !isInteger(key.type)) return undefined;
    const repeats = rowsOf(input) > estimateOfColumn(input, key).distinct * MOST_REPEATS;
    const request = this.requests.ofBothTiers(input, key, (rows) =>
      repeats ? { kind: "aggregate", input: rows, keys: [{ column: key, value: key }], measures: [] } : rows,
    );
    this.requests.check(request);
    const [bits, column] = [bitsFor(input, key), newColumn("bitmap", BYTES)];
    const value = native(`pg_catalog.decode(pg_catalog.repeat('ff', ${Math.ceil(bits / 8)}), 'hex')`, BYTES);
    // A bitmap that lets every row pass stands in for one whose request cannot be made.
    const full = (row: Plan): Plan => ({ kind: "project", input: row, definitions: [{ column, value }] });
    return {
      ...request,
      columns: [column],
      bitmap: { key, bits },
      estimatedRows: 1,
      unsent: () => full(join([], [])),
      unplaced: full({ kind: "aggregate", input, keys: [], measures: [measure("count", [key])] }),
    };
  }
}
