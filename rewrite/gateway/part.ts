import type { Node, SelectStmt } from "libpg-query";
import { outputField } from "../plan.ts";
import { typeNameOf } from "../postgres/casts.ts";
import { type Placement, placementsOf } from "../postgres/joins.ts";
import { aliasOf, bodyOf, columnNode, findAll, syntaxKey, targetsOf } from "../postgres/syntax.ts";
import type { Column } from "../types.ts";
import { refuse } from "../untagged.ts";
import { Refusal, type Verdict } from "../verdict.ts";
import type { Rewriting } from "./context.ts";
import { aliasOfItem, columnOf, storedColumn, tableItemsIn } from "./inspect.ts";
import type { Probe } from "./probe.ts";

/**
 * Some of a query's FROM items, with the conditions on them. The part is worked out once for hot rows and once in the
 * backend, and stands in the query as one table.
 */
export interface Part {
  /** Its alias in the query. */
  readonly alias: string;
  readonly items: readonly Node[];
  /** Of the relations whose columns the query can name. */
  readonly aliases: ReadonlySet<string>;
  /** The hybrid view that is split into hot and cold. There may be none where the part has no hot rows. */
  readonly anchor: Placement | undefined;
  /** An outer join may fill its columns with nulls. */
  readonly nullable: boolean;
  /** The part holds all of the query's FROM and WHERE. */
  readonly whole: boolean;
  /** The backend gives all of the part's rows, in one request. */
  readonly backendAlone: boolean;
  readonly conditions: readonly Node[];
  /** The query without those conditions, and with the part's stand-in in place of its items. */
  readonly rest: SelectStmt;
  readonly probe: Probe;
  readonly verdicts: readonly Verdict[];
}

/** The anchor, if leaving out its rows only leaves out rows of the part. Under an outer join, it would fill in others. */
export const drivingAnchor = ({ anchor, nullable }: Part): Placement | undefined =>
  anchor?.nullable && !nullable ? undefined : anchor;

/** A part's own select, and the query as it then reads. */
export interface Shaped {
  readonly select: SelectStmt;
  readonly rest: SelectStmt;
  readonly types: readonly string[];
  readonly verdicts: readonly Verdict[];
}

/** The columns that a part gives, each once. */
export class Outputs {
  readonly values: Node[] = [];
  private readonly positions = new Map<string, number>();

  constructor(private readonly part: Part) {}

  /** Gives the reference that takes the value's place in the query. */
  add(value: Node): Node {
    const key = syntaxKey(value);
    const position = this.positions.get(key) ?? this.values.push(value) - 1;
    this.positions.set(key, position);
    return columnNode(this.part.alias, outputField(position));
  }

  targets(): Node[] | undefined {
    return this.values.length
      ? this.values.map((val, index) => ({ ResTarget: { name: outputField(index), val } }))
      : undefined;
  }

  types(rewriting: Rewriting): string[] {
    return this.values.map((value) => typeOfValue(rewriting, this.part, value));
  }
}

/** The table's column that a value is, also by way of subqueries in FROM. */
export function declaredColumn(rewriting: Rewriting, part: Part, value: Node | undefined): Column | undefined {
  const { alias, name = "" } = columnOf(value) ?? {};
  const item = tableItemsIn(part.items).find((table) => aliasOfItem(table) === alias);
  if (item) return storedColumn(rewriting.tableOf(item), name);
  const derived = findAll(part.items, "RangeSubselect").find((subquery) => aliasOf(subquery) === alias);
  const output = targetsOf(bodyOf(derived?.subquery, "SelectStmt") ?? {}).find((target) => target.name === name);
  const column = output && declaredColumn(rewriting, part, output.val);
  // An outer join within may fill in a null that a domain refuses.
  return column?.declared.includes(".") ? undefined : column;
}

function typeOfValue(rewriting: Rewriting, part: Part, value: Node): string {
  const collated = (type: string, collation: string | undefined) => (collation ? `${type} COLLATE ${collation}` : type);
  const column = declaredColumn(rewriting, part, value);
  // A domain may refuse the null that an outer join fills in, when the value is cast back to it.
  const isFilled = ({ item, nullable }: Placement) => nullable && aliasOfItem(item) === columnOf(value)?.alias;
  if (column?.declared.includes(".") && placementsOf({ fromClause: [...part.items] }).some(isFilled))
    refuse(`an outer join fills the column ${column.name}, whose type may refuse nulls`);
  if (column) return collated(column.declared, column.collate);
  const read = part.probe.value(value);
  if (read instanceof Refusal) throw read;
  return collated(typeNameOf(read.type), read.type.kind === "text" ? read.type.collation.name : undefined);
}
