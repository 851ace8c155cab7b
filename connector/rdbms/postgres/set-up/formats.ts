// The catalog's formats, in order. A new catalog goes through the same steps as an old one, so the two cannot differ.
// A released step never changes. A change to the catalog, to a shared function or to a table's hybrid objects adds one.

import { CATALOG_TABLES } from "../catalog/catalog.ts";
import { COVERAGE_FUNCTION, COVERAGE_TABLES } from "../changes/coverage.ts";
import { LINKED_VALUES_FUNCTION } from "../changes/key-triggers.ts";
import { CAPTURE_TABLES, HOLD_ROWS_FUNCTION } from "../changes/objects.ts";
import { OWNER_RIGHTS_FUNCTIONS } from "../changes/owner-rights.ts";
import { IS_THAWING_FUNCTION, THAW_FUNCTIONS, THAW_PERMITS } from "../changes/thaw.ts";
import { OWN_NAME_FUNCTIONS, OWN_NAME_OBJECTS } from "../cutover/gateway-objects.ts";
import { PARTITION_VIEW_FUNCTIONS, PARTITION_VIEWS_TABLE } from "../cutover/partition-views.ts";
import { EXACT_TEXT_FUNCTION } from "../gateway/exact-text.ts";
import { REFUSE_FETCH_FUNCTION, ROWS_OF_FUNCTION } from "../gateway/rows-of.ts";
import {
  GATEWAY_FUNCTIONS,
  GATEWAY_OBJECTS,
  GATEWAY_RELATIONS,
  HYBRID_TABLES_WITH_SOURCE,
} from "../gateway/shared-objects.ts";
import { BOUND_FUNCTIONS, BOUNDS_TABLE } from "../hybrid/bounds.ts";
import { GRANTED_FUNCTION } from "../hybrid/column-grants.ts";
import { ROW_SECURITY_FUNCTIONS } from "../hybrid/row-security.ts";
import { WRITABLE_VIEW_FUNCTIONS } from "../hybrid/writable-view.ts";
import { CHANNEL_WIDTHS, FALLBACK_ROLE } from "../session/names.ts";
import { REQUEST_KEYS_TABLE } from "../session/request-keys.ts";
import { RUN_VOUCHED_FUNCTION } from "../session/vouching.ts";
import { FUNCTIONS } from "./functions.ts";

export interface FormatStep {
  /** The format that the catalog has afterwards. */
  readonly format: number;
  readonly statements: readonly string[];
  /** These grants run after the default privileges on the step's new relations have been revoked. */
  readonly grants: string;
}

const SERVER = `
  CREATE EXTENSION IF NOT EXISTS postgres_fdw SCHEMA tierline;
  CREATE SERVER tierline FOREIGN DATA WRAPPER postgres_fdw OPTIONS (
    host '', port '0', dbname 'tierline', application_name '%p', use_remote_estimate 'true', fetch_size '5000',
    updatable 'false', truncatable 'false', sslmode 'disable', channel_binding 'disable', gssencmode 'disable', connect_timeout '10')`;

// Roles belong to the cluster, so an install in another database may create this role at the same moment.
const ROLE = `
  DO $$ BEGIN
    BEGIN
      IF to_regrole('${FALLBACK_ROLE}') IS NULL THEN CREATE ROLE ${FALLBACK_ROLE} NOLOGIN; END IF;
    EXCEPTION WHEN duplicate_object OR unique_violation THEN NULL;
    END;
    IF NOT pg_has_role('${FALLBACK_ROLE}', 'USAGE') THEN GRANT ${FALLBACK_ROLE} TO CURRENT_USER; END IF;
  END $$`;

function channel(width: number): string {
  const columns = Array.from({ length: width }, (_, index) => `c${index + 1} text`);
  return `CREATE FOREIGN TABLE tierline.channel_${width} (ticket text, ${columns.join(", ")}) SERVER tierline
          OPTIONS (schema_name 'tierline', table_name 'channel', use_remote_estimate 'false')`;
}

export const FORMAT_STEPS: readonly FormatStep[] = [
  {
    format: 1,
    statements: [
      "CREATE SCHEMA tierline",
      CATALOG_TABLES,
      SERVER,
      ROLE,
      ...CHANNEL_WIDTHS.map(channel),
      GATEWAY_OBJECTS,
    ],
    grants: `
      GRANT USAGE ON SCHEMA tierline TO PUBLIC;
      GRANT SELECT ON ${GATEWAY_RELATIONS.join(", ")} TO PUBLIC;
      GRANT SELECT ON ${CHANNEL_WIDTHS.map((width) => `tierline.channel_${width}`).join(", ")} TO ${FALLBACK_ROLE}`,
  },
  {
    format: 2,
    statements: [
      // The format in which a table's hybrid objects were last made.
      "ALTER TABLE tierline.tables ADD format integer NOT NULL DEFAULT 1",
      REQUEST_KEYS_TABLE,
      BOUNDS_TABLE,
      // PostgreSQL then starts a request before it runs the hot side beside it.
      ...CHANNEL_WIDTHS.map(
        (width) => `ALTER FOREIGN TABLE tierline.requests_${width} OPTIONS (ADD async_capable 'true')`,
      ),
    ],
    grants: "GRANT SELECT ON tierline.readable_bounds TO PUBLIC",
  },
  {
    format: 3,
    statements: [
      HYBRID_TABLES_WITH_SOURCE,
      CAPTURE_TABLES,
      COVERAGE_TABLES,
      THAW_PERMITS,
      OWN_NAME_OBJECTS,
      PARTITION_VIEWS_TABLE,
    ],
    grants:
      "GRANT SELECT ON tierline.thaw_permits, tierline.own_names, tierline.table_sources TO PUBLIC; GRANT USAGE ON TYPE tierline.nothing TO PUBLIC",
  },
  { format: 4, statements: [], grants: "" },
  { format: 5, statements: [], grants: "" },
  { format: 6, statements: [], grants: "" },
];

/** The shared functions keep no data, so the step that reaches the newest format replaces them all. */
export const SHARED_FUNCTIONS: readonly string[] = [
  IS_THAWING_FUNCTION,
  FUNCTIONS,
  GRANTED_FUNCTION,
  BOUND_FUNCTIONS,
  GATEWAY_FUNCTIONS,
  ROWS_OF_FUNCTION,
  REFUSE_FETCH_FUNCTION,
  COVERAGE_FUNCTION,
  HOLD_ROWS_FUNCTION,
  OWNER_RIGHTS_FUNCTIONS,
  THAW_FUNCTIONS,
  LINKED_VALUES_FUNCTION,
  WRITABLE_VIEW_FUNCTIONS,
  EXACT_TEXT_FUNCTION,
  ROW_SECURITY_FUNCTIONS,
  OWN_NAME_FUNCTIONS,
  PARTITION_VIEW_FUNCTIONS,
  RUN_VOUCHED_FUNCTION,
];
