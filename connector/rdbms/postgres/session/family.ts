const oidsFrom = (relatives: string) =>
  `(SELECT unnest(ARRAY(SELECT $1::regclass::oid UNION SELECT relid FROM ${relatives}($1::regclass))))`;

/**
 * SQL for the oids of table $1 and all its partitions. They pass through an array because the planner expects a
 * thousand rows from the function, and would scan whole catalogs to join them.
 */
export const FAMILY = oidsFrom("pg_partition_tree");

/** SQL for the oids of table $1 and the tables that it is a partition of. */
export const ANCESTRY = oidsFrom("pg_partition_ancestors");
