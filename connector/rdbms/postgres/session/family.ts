const oidsFrom = (relatives: string) =>
  `(SELECT unnest(ARRAY(SELECT $1::regclass::oid UNION SELECT relid FROM ${relatives}($1::regclass))))`;

/**
 * SQL for the oids of table $1 and all its partitions. They pass through an array because the planner expects a
 * thousand rows from the function, and would scan whole catalogs to join them.
 */
export const FAMILY = oidsFrom("pg_partition_tree");

/** SQL for the oids of table $1 and the tables that it is a partition of. */
export const ANCESTRY = oidsFrom("pg_partition_ancestors");

/**
 * SQL for an array of the oids of a relation, or of those that a set-returning call gives, and of all that inherit from
 * them. Unlike pg_partition_tree, it locks none, and keeps to the snapshot.
 */
export const treeOf = (roots: string, follows = "true"): string => `ARRAY(
  WITH RECURSIVE tree (member) AS (SELECT ${roots} UNION SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = member AND ${follows})
  TABLE tree)`;
