/**
 * Runs the SELECT that a rewritten statement falls back on when a request would be too large for the connector. As a
 * function, it costs nothing to plan until it is needed. It has the caller's rights, settings and snapshot.
 */
export const ROWS_OF_FUNCTION = `
  CREATE OR REPLACE FUNCTION tierline.rows_of(query text) RETURNS SETOF record
  LANGUAGE plpgsql STABLE STRICT PARALLEL RESTRICTED ROWS 1 AS $$
  BEGIN
    RETURN QUERY EXECUTE query;
  END $$;
  GRANT EXECUTE ON FUNCTION tierline.rows_of TO PUBLIC`;
