import type { Node } from "libpg-query";
import { refuse } from "../verdict.ts";

export interface VisibleColumn {
  readonly name: string;
  /** What a reference to it becomes. */
  readonly node: Node;
  /** Its type, where that is known. */
  readonly declared?: string | undefined;
}

export interface VisibleRelation {
  readonly name: string;
  /** Set for a table without an alias, which `schema.table.column` may also name. */
  readonly schema?: string | undefined;
  readonly columns: readonly VisibleColumn[];
  /** Its whole row has these columns under these names, and is null only where `presence` is. */
  readonly isPlainRow?: boolean;
  readonly presence?: Node | undefined;
  /** For a function of one column, what its bare name stands for. */
  readonly value?: Node | undefined;
}

/** The names that FROM items offer: by relation, and bare, in the order of `*`. */
export interface Offer {
  readonly relations: readonly VisibleRelation[];
  readonly columns: readonly VisibleColumn[];
}

/** A WITH query, under its new name. */
interface NamedQuery {
  readonly keptAs: string;
  readonly names: readonly string[];
  readonly declared: readonly (string | undefined)[] | undefined;
}

export interface NameScope extends Offer {
  readonly queries: ReadonlyMap<string, NamedQuery>;
  readonly outer: NameScope | undefined;
}

export const joinOffers = (offers: readonly Offer[]): Offer => ({
  relations: offers.flatMap(({ relations }) => relations),
  columns: offers.flatMap(({ columns }) => columns),
});

export function onlyColumn(columns: readonly VisibleColumn[], name: string): VisibleColumn | undefined {
  const [found, another] = columns.filter((column) => column.name === name);
  return another ? refuse({ kind: "ambiguous", what: `the column name ${name}` }) : found;
}

export function findRelation(scope: NameScope | undefined, [name, schema]: readonly string[]): VisibleRelation {
  if (!scope) return refuse({ kind: "unknown", what: `the table ${name}` });
  const found = scope.relations.filter((relation) => relation.name === name && (!schema || relation.schema === schema));
  if (found.length > 1) refuse({ kind: "ambiguous", what: `the table name ${name}` });
  return found[0] ?? findRelation(scope.outer, schema ? [name ?? "", schema] : [name ?? ""]);
}

const bareColumn = (scope: NameScope | undefined, name: string): Node | undefined =>
  scope && (onlyColumn(scope.columns, name)?.node ?? bareColumn(scope.outer, name));

const bareValue = (scope: NameScope | undefined, name: string): Node | undefined =>
  scope?.relations.some((relation) => relation.name === name)
    ? findRelation(scope, [name]).value
    : scope && bareValue(scope.outer, name);

export function findColumn(scope: NameScope | undefined, names: readonly string[]): Node {
  const [name = "", ...qualifiers] = names.toReversed();
  const unknown = () =>
    refuse(name === "*" ? { kind: "unsupported", what: "a whole row" } : { kind: "noColumn", name });
  if (qualifiers.length) return (onlyColumn(findRelation(scope, qualifiers).columns, name) ?? unknown()).node;
  return bareColumn(scope, name) ?? bareValue(scope, name) ?? unknown();
}

/** The relation whose whole row `t` or `t.*` stands for, where a row of its columns can take its place. */
export function findPlainRow(scope: NameScope, names: readonly string[]): VisibleRelation | undefined {
  const [name = "", ...qualifiers] = names.toReversed();
  if (name === "*" ? qualifiers.length === 0 : names.length !== 1 || bareColumn(scope, name)) return undefined;
  const relation = findRelation(scope, name === "*" ? qualifiers : names);
  return relation.isPlainRow ? relation : undefined;
}

export const findQuery = (scope: NameScope | undefined, name: string): NamedQuery | undefined =>
  scope && (scope.queries.get(name) ?? findQuery(scope.outer, name));
