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

/** Stops a cursor's fallback that would be parsed under other settings than the cursor was. */
export const REFUSE_FETCH_FUNCTION = `
  CREATE OR REPLACE FUNCTION tierline.refuse_fetch() RETURNS boolean LANGUAGE plpgsql STABLE AS $$
  BEGIN
    RAISE object_not_in_prerequisite_state USING
      MESSAGE = 'a setting has changed since the cursor was declared, and would change the meaning of its query',
      HINT = 'Set TimeZone, DateStyle, search_path and the like before DECLARE.';
  END $$;
  GRANT EXECUTE ON FUNCTION tierline.refuse_fetch TO PUBLIC`;
