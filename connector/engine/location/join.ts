import { type Expr, outputField, type Source } from "../../../rewrite/backend-tree.ts";
import { and } from "../../../rewrite/expressions/logic.ts";
import { displayName } from "../../../rewrite/quote.ts";
import type { AliasedColumn } from "../../catalog/derived.ts";
import { UserError } from "../../errors.ts";
import type { Location } from "../../requests/location.ts";
import { columnNamed, type Relation, type RelationColumn } from "./relation.ts";
import type { Semantics } from "./semantics.ts";

type JoinRequest = NonNullable<Location["join"]>;

/** One of a join's tables. Its own filter is the `where` of its relation. */
export type Member = JoinRequest["tables"][number] & { readonly relation: Relation };

/** Moves a table's filter into a subquery, since an outer join gives other rows if the filter comes after it. */
function filteredFirst(relation: Relation, alias: string): Relation {
  const { columns, from, where } = relation;
  if (where.length === 0) return relation;
  return {
    ...relation,
    from: { kind: "query", alias, branches: [{ outputs: columns.map(({ expr }) => expr), from: [from], where }] },
    where: [],
    columns: columns.map((column, at) => ({
      ...column,
      expr: { ...column.expr, source: alias, field: outputField(at) },
    })),
  };
}

export function joinRelation(
  given: readonly Member[],
  outputs: JoinRequest["columns"],
  semantics: Semantics,
): Relation {
  const inner = given.every(({ join }) => join === "inner");
  const members = given.map((member, at) =>
    inner ? member : { ...member, relation: filteredFirst(member.relation, `q${at}`) },
  );
  const columnOf = ({ alias, column }: AliasedColumn, among: readonly Member[]): RelationColumn => {
    const [member, another] = among.filter((one) => one.alias === alias);
    if (member && !another) return columnNamed(member.relation, column);
    throw new UserError(
      `The alias ${displayName(alias)} does not name one of the tables joined so far`,
      "Correct the join",
    );
  };
  const conditionOf = ({ on, alias }: Member, at: number): Expr => {
    if (on.length === 0)
      throw new UserError(`The join has no columns for ${displayName(alias)}`, 'Give them in its "on"');
    const joinedSoFar = members.slice(0, at + 1);
    return and(on.map(([left, right]) => semantics.equal(columnOf(left, joinedSoFar), columnOf(right, joinedSoFar))));
  };
  const [{ relation: first }, ...rest] = members as [Member, ...Member[]];
  return {
    ...first,
    columns: outputs.map((output) => ({ ...columnOf(output, members), name: output.name })),
    from: rest.reduce(
      (left: Source, member, at): Source => ({
        kind: "join",
        join: member.join,
        left,
        right: member.relation.from,
        on: conditionOf(member, at + 1),
      }),
      first.from,
    ),
    where: members.flatMap(({ relation }) => relation.where),
    tables: members.flatMap(({ relation }) => relation.tables),
    divided: rest.some(({ join }) => join === "right" || join === "full") ? undefined : first.divided,
  };
}
