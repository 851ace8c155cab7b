import type { PlanColumn, Query, Scan } from "../plan/nodes.ts";
import { remembered } from "../plan/traverse.ts";
import type { Leaf } from "./blocks.ts";
import { type Scope, SqlWriter } from "./sql-writer.ts";

class Signer extends SqlWriter {
  /** A request leaves out the rows that its scans' join filters rule out, and those depend on the statement around it. */
  constructor(private isInRequest: boolean) {
    super();
  }

  private inRequest(write: () => string): string {
    const outer = this.isInRequest;
    this.isInRequest = true;
    const sql = write();
    this.isInRequest = outer;
    return sql;
  }

  protected override leaf(plan: Leaf, scope: Scope): string {
    const isPlaced = plan.kind === "request" || (plan.kind === "shared" && plan.shared.unplaced);
    return isPlaced ? this.inRequest(() => super.leaf(plan, scope)) : super.leaf(plan, scope);
  }

  protected override offer(...[, ...rest]: Parameters<SqlWriter["offer"]>): string {
    return super.offer("t", ...rest);
  }

  /** A hybrid view and its cold rows have one name. */
  protected override scan(scan: Scan, scope: Scope): string {
    const filters = (this.isInRequest && scan.joinFilters) || [];
    const among = filters.map(({ column, keys }) => ` ${column.name} IN (${requestSignatureOf(keys)})`);
    return `${scan.table.kind} ${super.scan(scan, scope)}${among.join("")}`;
  }
}

/** The same text for queries that give the same rows in the same way, whatever aliases the statement has. */
export const signatureOf = (query: Query): string => new Signer(false).statement(query);

/** The same for a query that is to become a request. */
export const requestSignatureOf: (query: Query) => string = remembered((query) => new Signer(true).statement(query));

/** Sorted by name, so that a signature does not depend on the order in which the statement uses the columns. */
export const inOneOrder = (columns: readonly PlanColumn[]): PlanColumn[] =>
  columns.toSorted((a, b) => (a.name < b.name ? -1 : 1));
