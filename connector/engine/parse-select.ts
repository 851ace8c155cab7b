import type { RangeVar, SelectStmt } from "libpg-query";
import { bodyOf } from "../../rewrite/postgres/syntax.ts";
import { failRequest } from "../errors.ts";
import { parsed } from "../planning/parsed.ts";
import { SCHEMA } from "../rdbms/postgres/session/names.ts";

export function parseSelect(sql: string): SelectStmt {
  const [statement, another] = parsed(sql);
  const select = another ? undefined : bodyOf(statement, "SelectStmt");
  if (select?.lockingClause) failRequest("cold rows cannot be locked");
  return select ?? failRequest("the connector runs one SELECT at a time");
}

/** A table's version or, in a fragment, its id. */
export const coldTableName = ({ catalogname, schemaname, relname = "" }: RangeVar): string =>
  catalogname || schemaname !== SCHEMA ? failRequest(`${relname} is not a cold table`) : relname;
