import type { RangeVar, SelectStmt } from "libpg-query";
import { hasKnownColumns } from "../../../../rewrite/bind/function-columns.ts";
import type { Names } from "../../../../rewrite/bind/qualify.ts";
import type { FunctionTraits } from "../../../../rewrite/bind/scalars.ts";
import { hasTypeRule } from "../../../../rewrite/plan/result-types.ts";
import { remembered } from "../../../../rewrite/plan/traverse.ts";
import { isPushedFunction } from "../../../../rewrite/postgres/functions.ts";
import { parseStatements } from "../../../../rewrite/postgres/parse.ts";
import { bodyOf, findAll, namesOf, required } from "../../../../rewrite/postgres/syntax.ts";
import { refuse } from "../../../../rewrite/verdict.ts";
import { ADDED_FUNCTIONS, isReadableHybrid, type Meanings, type RelationMeaning, writtenName } from "./meanings.ts";

export const viewDefinition = (definition: string): SelectStmt =>
  required(bodyOf(parseStatements(definition)[0], "SelectStmt"));

const UNKNOWN_FUNCTION: FunctionTraits = { volatile: true, aggregate: false, returnsSet: true };

export function traitsBy({ functions, shadows }: Meanings): (name: string) => FunctionTraits {
  const isInterpreted = (name: string) =>
    ADDED_FUNCTIONS.includes(name) || isPushedFunction(name) || hasTypeRule(name) || hasKnownColumns(name);
  const shadowed = shadows.find((name) => !/\w/.test(name) || isInterpreted(name));
  if (shadowed) refuse({ kind: "unsupported", what: `a search path with a ${shadowed} of its own` });
  const mixed = functions.find(([, , aggregate, plain]) => aggregate && plain);
  if (mixed) refuse({ kind: "ambiguous", what: `${mixed[0]}, which names both an aggregate and a function,` });
  const known = new Map(
    functions.map(([name, volatile, aggregate, , returnsSet]) => [name, { volatile, aggregate, returnsSet }]),
  );
  return (name) => known.get(name) ?? UNKNOWN_FUNCTION;
}

const FIRST_USER_OID = 16_384;

/** Resolves a statement's relations as its session does. A view of other tables stays closed unless the planner `canBind` it. */
export function namesBy(meanings: Meanings, canBind: (select: SelectStmt) => boolean): Names {
  const meaningOf = (name: RangeVar) => meanings.relations.get(writtenName(name));
  const readBy = (tree: unknown) => findAll(tree, "RangeVar").flatMap((name) => meaningOf(name) ?? []);

  /**
   * A view reads its tables with its owner's rights and policies. Written out, it reads them with the caller's, so it is
   * written out only where those give the same rows.
   */
  const openDefinition = remembered(({ oid, definition, readable }: RelationMeaning): SelectStmt | false => {
    const select = definition && readable && Number(oid) >= FIRST_USER_OID ? viewDefinition(definition) : undefined;
    const beneath = readBy(select);
    const sameRows = beneath.every((relation) => relation.readable && !relation.secured && relation.kind !== "f");
    const plain = !findAll(select, "SelectStmt")
      .concat(select ?? [])
      .some(({ lockingClause, withClause }) => lockingClause || withClause?.recursive);
    // A view's functions were chosen when it was made, and its text would have them chosen anew.
    const isShadowed = findAll(select, "FuncCall").some(({ funcname }) =>
      meanings.shadows.includes(namesOf(funcname).join(".")),
    );
    return select && sameRows && plain && !isShadowed && (beneath.some(readsHybrid) || canBind(select))
      ? select
      : false;
  });

  const readsHybrid: (relation: RelationMeaning) => boolean = remembered(
    (relation) => isReadableHybrid(relation) || readBy(openDefinition(relation)).some(readsHybrid),
  );

  return {
    relation(name) {
      const relation = meaningOf(name) ?? refuse({ kind: "unknown", what: writtenName(name) });
      // The rules drop unused columns, and PostgreSQL would then not check the grants on them.
      if (!relation.readable) refuse({ kind: "noRight", what: `every column of ${writtenName(name)}` });
      const columns = relation.columns.map(([column, declared]) => ({ name: column, declared }));
      return {
        schema: relation.schema,
        name: relation.name,
        columns,
        definition: openDefinition(relation) || undefined,
      };
    },
  };
}
