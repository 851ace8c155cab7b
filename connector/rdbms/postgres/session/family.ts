const oidsFrom = (relatives: string) =>
  `(SELECT unnest(ARRAY(SELECT $1::regclass::oid UNION SELECT relid FROM ${relatives}($1::regclass))))`;

/**
 * The oids of the table that is a query's first parameter, and of all its partitions. By way of an array, as the planner
 * takes the function to give a thousand rows, and would read whole catalogs to join them.
 */
export const FAMILY = oidsFrom("pg_partition_tree");

/** Likewise, of that table and those that it is a partition of. */
export const ANCESTRY = oidsFrom("pg_partition_ancestors");
