// Checks that each column's stored text will give its values back.
import { displayName, displayTable, quoteName } from "../../../../rewrite/quote.ts";
import { codeOf, messageOf, UserError } from "../../../errors.ts";
import type { Database } from "../session/database.ts";
import { namesRole } from "../types/checks.ts";
import { exactText } from "../types/exact-text.ts";
import { type Form, formsIn, formsOf } from "../types/forms.ts";
import type { Table } from "./describe.ts";

const WITH_ARGUMENTS: Readonly<Record<string, string>> = { regproc: "regprocedure", regoper: "regoperator" };

function faultOf(form: Form): [cause: string, better: string] | undefined {
  if (namesRole(form)) return ["names a role, and nothing can keep a role from being renamed or dropped", "text"];
  const better = WITH_ARGUMENTS[form.name];
  return better ? ["cannot be read back from its text once the name is overloaded", better] : undefined;
}

/** Refuses, before a table's first offload, the types whose text can lose its meaning. */
export function checkStorable({ table, columns }: Table): void {
  for (const column of columns) {
    for (const form of formsIn(column.form)) {
      const fault = faultOf(form);
      if (!fault) continue;
      throw new UserError(
        `Column ${displayName(column.name)} of ${displayTable(table)} holds the type ${form.name}, which ${fault[0]}`,
        `Change that type to ${fault[1]} first`,
      );
    }
  }
}

/** Reading a cold value checks even its domain's NOT VALID constraints, so the rows to offload must meet them. */
export async function checkDomains(db: Database, { table, columns }: Table, clauses: string): Promise<void> {
  for (const { name, declared, form } of columns) {
    if (!formsIn(form).some(({ rules }) => rules.some((rule) => rule.endsWith(" NOT VALID")))) continue;
    await db
      .run(`SELECT count((${exactText(quoteName(name), form)})::${declared}) ${clauses}`)
      .catch((error: unknown) => {
        if (codeOf(error) !== "23514") throw error;
        throw new UserError(
          `Column ${displayName(name)} of ${displayTable(table)} could not be read once it is cold: ${messageOf(error)}`,
          "Correct those rows, or move that NOT VALID constraint from the domain to the table",
        );
      });
  }
}

/** Gives a function that fails if an enum or a composite has changed since, other than by gaining a label. */
export async function pinTypes({ db, table, columns }: Table): Promise<() => Promise<void>> {
  const oids = formsOf(columns).flatMap(({ kind, oid }) => (kind === "enum" || kind === "composite" ? oid : []));
  const read = async () =>
    oids.length === 0
      ? []
      : db.texts(
          `SELECT format('%s %s', oid, enumlabel) FROM pg_enum WHERE enumtypid = ANY ($1)
           UNION ALL SELECT format('%s %s', oid, array_agg(attnum ORDER BY attnum)) FROM pg_type JOIN pg_attribute ON attrelid = typrelid
           WHERE oid = ANY ($1) AND NOT attisdropped GROUP BY oid`,
          [oids],
        );
  const pinned = await read();
  return async () => {
    const present = new Set(await read());
    if (pinned.every((fact) => present.has(fact))) return;
    throw new UserError(`A type of ${displayTable(table)} changed while its rows were copied`, "Run the command again");
  };
}
