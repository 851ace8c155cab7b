import type { PlanColumn, Query, Scan } from "../plan/nodes.ts";
import { type Scope, SqlWriter } from "./sql-writer.ts";

class Signer extends SqlWriter {
  protected override offer(...[, ...rest]: Parameters<SqlWriter["offer"]>): string {
    return super.offer("t", ...rest);
  }

  /** A hybrid view and its cold rows have one name. */
  protected override scan(scan: Scan, scope: Scope): string {
    return `${scan.table.kind} ${super.scan(scan, scope)}`;
  }
}

/** The same text for queries that give the same rows in the same way, whatever aliases the statement has. */
export const signatureOf = (query: Query): string => new Signer().statement(query);

/** Sorted by name, so that a signature does not depend on the order in which the statement uses the columns. */
export const inOneOrder = (columns: readonly PlanColumn[]): PlanColumn[] =>
  columns.toSorted((a, b) => (a.name < b.name ? -1 : 1));
