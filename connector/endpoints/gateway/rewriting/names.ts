import type { RangeVar, SelectStmt } from "libpg-query";
import type { FunctionTraits } from "../../../../rewrite/gateway/context.ts";
import { isPushedFunction } from "../../../../rewrite/postgres/functions.ts";
import { parseStatements } from "../../../../rewrite/postgres/parse.ts";
import type { Names } from "../../../../rewrite/postgres/qualify.ts";
import { bodyOf, findAll, namesOf, required } from "../../../../rewrite/postgres/syntax.ts";
import { refuse } from "../../../../rewrite/verdict.ts";
import { ADDED_FUNCTIONS, isReadableHybrid, type Meanings, type RelationMeaning, writtenName } from "./meanings.ts";

export const viewDefinition = (definition: string): SelectStmt =>
  required(bodyOf(parseStatements(definition)[0], "SelectStmt"));

const UNKNOWN_FUNCTION: FunctionTraits = { volatile: true, aggregate: false, returnsSet: true };

export function traitsBy({ functions, shadows }: Meanings): (name: string) => FunctionTraits {
  const shadowed = shadows.find((name) => !/\w/.test(name) || ADDED_FUNCTIONS.includes(name) || isPushedFunction(name));
  if (shadowed) refuse({ kind: "unsupported", what: `a search path with a ${shadowed} of its own` });
  const mixed = functions.find(([, , aggregate, plain]) => aggregate && plain);
  if (mixed) refuse({ kind: "ambiguous", what: `${mixed[0]}, which names both an aggregate and a function,` });
  const known = new Map(
    functions.map(([name, volatile, aggregate, , returnsSet]) => [name, { volatile, aggregate, returnsSet }]),
  );
  return (name) =>
    known.get(name) ??
    (name === "literal" ? { ...UNKNOWN_FUNCTION, volatile: false, returnsSet: false } : UNKNOWN_FUNCTION);
}

/** Resolves a statement's relations as its session does. */
export function namesBy(
  meanings: Meanings,
  traits: (name: string) => FunctionTraits,
  isAllCold: (relation: RelationMeaning) => boolean,
): Names {
  const meaningOf = (name: RangeVar) => meanings.relations.get(writtenName(name));
  const readBy = (tree: unknown) => findAll(tree, "RangeVar").flatMap((name) => meaningOf(name) ?? []);

  /**
   * A view reads its tables with its owner's rights and policies. Written out, it reads them with the caller's, so it is
   * written out only where those give the same rows.
   */
  function openDefinition({ definition, readable }: RelationMeaning): SelectStmt | undefined {
    const select = definition && readable ? viewDefinition(definition) : undefined;
    const beneath = readBy(select);
    const sameRows = beneath.every((relation) => relation.readable && !relation.secured && relation.kind !== "f");
    const plain = !findAll(select, "SelectStmt")
      .concat(select ?? [])
      .some(({ lockingClause, withClause }) => lockingClause || withClause?.recursive);
    return sameRows && plain && beneath.some((relation) => isReadableHybrid(relation) || openDefinition(relation))
      ? select
      : undefined;
  }

  return {
    relation(name) {
      const relation = meaningOf(name) ?? refuse({ kind: "unknown", what: writtenName(name) });
      // The rules drop unused columns, and PostgreSQL would then not check the grants on them.
      if (!relation.readable) refuse({ kind: "noRight", what: `every column of ${writtenName(name)}` });
      const columns = relation.columns.map(([column, declared]) => ({ name: column, declared }));
      return { schema: relation.schema, name: relation.name, columns, definition: openDefinition(relation) };
    },
    inlines({ ctematerialized, ctequery }, uses) {
      const volatile = findAll(ctequery, "FuncCall").some(
        ({ funcname }) => traits(namesOf(funcname).at(-1) ?? "").volatile,
      );
      const limited = findAll(ctequery, "SelectStmt").some(
        ({ limitCount, limitOffset, distinctClause }) => limitCount || limitOffset || distinctClause,
      );
      // A second evaluation must give the same rows, which a float sum need not.
      const repeatable =
        !limited &&
        readBy(ctequery).every(
          (relation) =>
            isAllCold(relation) && !relation.columns.some(([, declared]) => /^(real|double)/.test(declared)),
        );
      return !volatile && ctematerialized !== "CTEMaterializeAlways" && (uses === 1 || (uses > 1 && repeatable));
    },
  };
}
