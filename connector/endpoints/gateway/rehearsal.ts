// Where SAVEPOINT is not allowed, a request is first tried in a block of PL/pgSQL, which can catch its failure.
import { fillParameters } from "../../../rewrite/postgres/parse.ts";
import { quotePostgresText } from "../../../rewrite/quote.ts";

/** A query that cannot fail, and that gives a row if the caller may run a DO block. */
export const MAY_REHEARSE = `
  SELECT FROM pg_catalog.pg_language
  WHERE lanname OPERATOR(pg_catalog.=) 'plpgsql' AND pg_catalog.has_language_privilege(oid, 'USAGE')`;

/** The SQLSTATE of the notice that tells of success. INFO reaches the client whatever client_min_messages is. */
export const REHEARSED = "TL000";

function block(statements: string): string {
  const body = `BEGIN ${statements}; RAISE INFO SQLSTATE '${REHEARSED}'; EXCEPTION WHEN OTHERS THEN NULL; END`;
  return `DO ${quotePostgresText(body)}`;
}

export function queryRehearsal(sql: string, values: readonly (string | null)[]): string {
  const literal = (number: number) => {
    const value = values[number - 1];
    return value === undefined ? `$${number}` : value === null ? "NULL" : quotePostgresText(value);
  };
  return block(`EXECUTE ${quotePostgresText(values.length > 0 ? fillParameters(sql, literal) : sql)}`);
}

const UNKNOWN_OID = 705;

export function describeRehearsal(sql: string, parameterTypes: readonly number[]): string {
  const types = parameterTypes.map((oid) => `${oid || UNKNOWN_OID}::pg_catalog.regtype`);
  const list = types.length > 0 ? `'(', pg_catalog.concat_ws(',', ${types.join(", ")}), ')',` : "";
  const prepare = `pg_catalog.concat('PREPARE "tierline: rehearsal"', ${list} ' AS ', ${quotePostgresText(sql)})`;
  return block(`EXECUTE ${prepare}; DEALLOCATE "tierline: rehearsal"`);
}
