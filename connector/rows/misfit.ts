import type { Column } from "../../rewrite/types.ts";

/** A value that its column's type cannot hold. */
export class Misfit extends Error {
  /** `row` is how many rows came before the value in the stream. */
  constructor(
    readonly column: Column,
    readonly value: string,
    readonly row: number,
  ) {
    super(`The value ${value} in column ${column.name}, row ${row + 1}, does not fit its backend type`);
  }
}
