// A blind write is an UPDATE or a DELETE that reads no column. It is not under the policies for SELECT, but only those can
// show it a row of a view. So it is refused where the policies for its own command may pass further rows.
import { quoteText } from "../../../../rewrite/quote.ts";
import type { Table } from "../source/describe.ts";
import { plpgsql } from "./routines.ts";

/** PL/pgSQL that refuses such a write. `command` is SQL for its letter in pg_policy. */
export const refuseBlindWrite = (heap: string, command: string): string => `
  IF EXISTS (
    WITH applying AS (SELECT polcmd, polpermissive, pg_get_expr(polqual, polrelid) AS condition FROM pg_policy
                      WHERE polrelid = ${heap} AND polqual IS NOT NULL AND tierline.policy_applies(${heap}, polname))
    SELECT FROM applying one WHERE polcmd = CASE WHEN polpermissive THEN ${command} ELSE 'r' END AND NOT EXISTS (
      SELECT FROM applying other WHERE other.polpermissive = one.polpermissive AND other.polcmd IN ('*', CASE WHEN one.polpermissive THEN 'r' ELSE ${command} END)
        AND other.condition IN (one.condition, one.polpermissive::text)))
  THEN RAISE insufficient_privilege USING HINT = 'Give it a condition on a column, which limits it to the rows that the role may read.',
    MESSAGE = format('this write may be meant for rows of %s that the policies for SELECT hide', tierline.own_name_of(${heap}));
  END IF;`;

const NAME = String.raw`(?:"(?:[^"]|"")+"|[\w$]+)`;
const STRING_OR_COMMENT = String.raw`("[^"\n]*")|'[^']*'|--[^\n]*|/\*(?:[^*]|\*+[^*/])*\*+/`;
/** Its groups are a write's command, its table's name, and the rest of it. */
const WRITE = String.raw`\m(update|delete)\s+(?:from\s+)?(?:only\s+)?(?:${NAME}\.)*(${NAME})(?=\W|$)([^;]*)`;
const ASSIGNED = String.raw`(?:\mset|,)\s*(?:${NAME}|\([^()]*\))\s*=`;
const WHOLE_ROW = String.raw`(?:\mreturning|[,.])\s*\*`;

const nameOf = (written: string) =>
  `CASE WHEN ${written} LIKE '"%' THEN (parse_ident(${written}))[1] ELSE lower(${written}) END`;

/**
 * The definition of a statement's trigger on the view with the table's own name. PostgreSQL tells a trigger nothing of
 * what its statement reads, so this goes by the text: that of PL/pgSQL's statement if one has it, and else the client's.
 */
export function blindWriteTrigger({ sql }: Table): string {
  const heap = `${quoteText(sql)}::regclass`;
  const body = `
    IF NOT row_security_active(${heap}) THEN RETURN NULL; END IF;
    GET DIAGNOSTICS context = PG_CONTEXT;
    FOREACH source IN ARRAY regexp_split_to_array(context, ${quoteText(String.raw`"?\n[^\n]*PL/pgSQL`)}) || current_query() LOOP
      SELECT bool_or(rest !~* ${quoteText(WHOLE_ROW)} AND NOT EXISTS (
               SELECT FROM regexp_matches(regexp_replace(rest, ${quoteText(ASSIGNED)}, ' ', 'gi'), ${quoteText(NAME)}, 'g') words (word)
                 JOIN pg_attribute ON attrelid = TG_RELID AND attname = ${nameOf("word[1]")}))
        INTO is_blind
      FROM regexp_matches(regexp_replace(tl.source, ${quoteText(STRING_OR_COMMENT)}, ${quoteText(String.raw`\1`)}, 'g'), ${quoteText(WRITE)}, 'gi') writes (parts),
        LATERAL (SELECT parts[3]) ends (rest)
      WHERE upper(parts[1]) = TG_OP AND ${nameOf("parts[2]")} = TG_TABLE_NAME;
      EXIT WHEN is_blind IS NOT NULL;
    END LOOP;
    IF is_blind THEN ${refuseBlindWrite(heap, `CASE TG_OP WHEN 'UPDATE' THEN 'w' ELSE 'd' END::"char"`)} END IF;
    RETURN NULL;`;
  return `SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan SET jit = off ${plpgsql(body, "context text; source text; is_blind boolean;")}`;
}
