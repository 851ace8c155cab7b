-- hot: a date beside a timestamptz
SELECT count(*) FROM events WHERE at >= DATE '2024-03-10';

-- cold: a date that reaches one reclaimed row
SELECT count(*) FROM events WHERE at >= timestamptz '2024-02-29 22:00+00' - (now() - now());

-- hot: a time relative to now
SELECT kind, sum(amount) FROM events WHERE at > now() - (now() - timestamptz '2024-03-05') GROUP BY 1;

-- hot: the day in another zone
SELECT id FROM events WHERE (at AT TIME ZONE 'Asia/Tokyo')::date = '2024-03-12';

-- cold: a day in another zone that begins among the reclaimed rows
SELECT id FROM events WHERE (at AT TIME ZONE 'Asia/Tokyo')::date = '2024-03-01';

-- hot: a keyset page
SELECT * FROM events WHERE (at, id) > ('2024-03-05', 5) ORDER BY at, id LIMIT 7;

-- cold: a keyset page whose first field is a constant on the left
SELECT id FROM events WHERE (5, id) > (owner_id, 1400) ORDER BY id LIMIT 7;

-- hot: a keyset page backwards
SELECT id FROM events WHERE (at, id) < ('2024-03-10', 5) ORDER BY at DESC, id DESC LIMIT 7;

-- cold: a page that begins in the hot rows and ends in the reclaimed ones
SELECT id FROM events WHERE (at, id) < ('2024-03-01 02:00', 5) ORDER BY at DESC, id DESC LIMIT 7;

-- hot: the newest rows with their owners, some of which the join drops
SELECT e.id, o.name FROM events e JOIN owners o ON o.id = e.owner_id WHERE o.id > 3 ORDER BY e.id DESC LIMIT 5 OFFSET 2;

-- hot: the newest rows with their partners in a table that is reclaimed too
SELECT e.id, n.body FROM events e LEFT JOIN notes n ON n.event_id = e.id ORDER BY e.id DESC, n.body LIMIT 9;

-- cold: nulls sort first, and reclaimed rows have some
SELECT id FROM events ORDER BY seen DESC, id LIMIT 3;

-- hot: nulls sort last
SELECT id FROM events ORDER BY seen DESC NULLS LAST, id LIMIT 3;

-- hot: the latest row of each owner
SELECT o.id, e.id FROM owners o, LATERAL (SELECT id FROM events WHERE owner_id = o.id ORDER BY id DESC LIMIT 1) e WHERE o.id < 8;

-- cold: the same, with an owner who has only reclaimed rows and one who has none
SELECT o.id, e.id FROM owners o LEFT JOIN LATERAL (SELECT id FROM events WHERE owner_id = o.id ORDER BY id DESC LIMIT 2) e ON true;

-- hot: the greatest value
SELECT max(at) FROM events WHERE kind = 'k1';

-- hot: each row's previous one
SELECT id, (SELECT max(p.at) FROM events p WHERE p.owner_id = e.owner_id AND p.at < e.at) FROM events e WHERE id BETWEEN 1700 AND 1710;

-- hot: any row
SELECT EXISTS (SELECT FROM events WHERE kind = 'k2');

-- cold: no row
SELECT EXISTS (SELECT FROM events WHERE kind LIKE '%s none');

-- hot: a unique key that does not grow
SELECT * FROM events WHERE reference = md5('1600')::uuid;

-- cold: the same for a reclaimed row
SELECT * FROM events WHERE reference = md5('600')::uuid;

-- hot: a unique key that no row has
SELECT id FROM events WHERE reference = md5('none')::uuid;

-- hot: a unique key whose row fails another condition
SELECT id FROM events WHERE reference = md5('1600')::uuid AND kind = 'none';

-- hot: a list of keys
SELECT id FROM events WHERE id IN (1600, 1601);

-- cold: a list of values of another unique key, which a reclaimed row may repeat
SELECT id FROM events WHERE reference IN (md5('1600')::uuid, md5('1601')::uuid);

-- cold: a list that names a hot row twice, and a reclaimed one
SELECT id FROM events WHERE id IN (1600, 1600, 600);

-- hot: a row by its key, with its partners
SELECT e.id, n.body FROM events e JOIN notes n ON n.event_id = e.id WHERE e.id = 1602;

-- cold: one of two alternatives reaches reclaimed rows
SELECT id FROM events WHERE id > 1790 OR at > (timestamptz '2024-02-28' - (now() - now()));

-- hot: a recursion on recent keys, joined to its table again
WITH RECURSIVE chain (id, steps) AS (SELECT id, 0 FROM events WHERE id = 1600
  UNION ALL SELECT e.id - 2, steps + 1 FROM events e JOIN chain c ON e.id = c.id WHERE steps < 5)
SELECT e.*, steps FROM chain JOIN events e ON e.id = chain.id ORDER BY steps;

-- cold: a recursion that goes on among the reclaimed rows, and comes round
WITH RECURSIVE notes AS (SELECT 1442::bigint AS id, 'start'::text AS kind
  UNION SELECT CASE WHEN e.id > 1436 THEN e.id - 1 ELSE 1442 END, e.kind COLLATE "default" FROM notes, events e WHERE e.id = notes.id)
SELECT * FROM notes;

-- cold: a recursion through an outer join, with a column of another type
WITH RECURSIVE walk AS (SELECT id, tags, 0 AS steps FROM events WHERE id IN (1441, 1700)
  UNION ALL SELECT e.id - 1, walk.tags || e.tags, steps + 1 FROM walk LEFT JOIN events e ON e.id = walk.id WHERE steps < 4)
SELECT * FROM walk;

-- hot: a recent range in descending order, with no limit
SELECT id FROM events WHERE at > now() - (now() - timestamptz '2024-03-14') ORDER BY at DESC, id;

-- hot: a condition that a value makes optional
SELECT count(*) FROM events WHERE now() IS NULL OR at > now() - (now() - timestamptz '2024-03-14');

-- cold: the same where that value turns it off
SELECT count(*) FROM events WHERE now() IS NOT NULL OR at > now() - (now() - timestamptz '2024-03-14');

-- hot: recent rows that have no partner
SELECT e.id FROM events e LEFT JOIN notes n ON n.event_id = e.id WHERE n.id IS NULL AND e.at > DATE '2024-03-14';

-- hot: the partners of recent rows, by IN
SELECT body FROM notes WHERE event_id IN (SELECT id FROM events WHERE at > DATE '2024-03-14');

-- hot: the partners of partners
SELECT p.id FROM events e LEFT JOIN notes n ON n.event_id = e.id LEFT JOIN events p ON p.id = n.event_id - 2 WHERE e.at > DATE '2024-03-14';

-- cold: a recent row whose partner is reclaimed
SELECT n.body FROM events e JOIN notes n ON n.event_id = e.id - 1000 WHERE e.at > DATE '2024-03-14';

-- hot: a row by its key, with the count of its partners
SELECT e.id, c.notes FROM events e LEFT JOIN (SELECT event_id, count(*) AS notes FROM notes GROUP BY 1) c ON c.event_id = e.id
WHERE e.reference = md5('1602')::uuid;

-- hot: keys in an array
SELECT e.kind FROM unnest('{1700,1500}'::int8[]) WITH ORDINALITY k (id, place) JOIN events e USING (id) ORDER BY place;

-- hot: a series of recent days
SELECT day, count(e.id) FROM generate_series(DATE '2024-03-10', DATE '2024-03-17', '1 day') day
LEFT JOIN events e ON e.at >= day AND e.at < day + interval '1 day' GROUP BY day;

-- cold: a series that begins among the reclaimed rows
SELECT day, count(e.id) FROM generate_series(DATE '2024-02-29', timestamp '2024-03-03', '1 day') day
LEFT JOIN events e ON e.at >= day AND e.at < day + interval '1 day' GROUP BY day;

-- hot: a WITH query that is read twice
WITH recent AS (SELECT * FROM events WHERE at > DATE '2024-03-14') SELECT (SELECT count(*) FROM recent), (SELECT sum(amount) FROM recent);

-- hot: a page in a subquery, with its partners
SELECT e.id, n.body FROM (SELECT id FROM events ORDER BY at DESC, id LIMIT 9) e LEFT JOIN notes n ON n.event_id = e.id;

-- hot: a page of groups by the key
SELECT e.id, e.kind, count(n.id) FROM events e LEFT JOIN notes n ON n.event_id = e.id GROUP BY e.id ORDER BY e.id DESC LIMIT 9 OFFSET 1;

-- hot: a page with its partners as JSON
SELECT e.id, (SELECT json_agg(n ORDER BY n.id)::text FROM notes n WHERE n.event_id = e.id) FROM events e ORDER BY e.id DESC LIMIT 9;

-- hot: a page of the rows that have a partner
SELECT id FROM events e WHERE EXISTS (SELECT FROM notes WHERE event_id = e.id AND body LIKE '%1') ORDER BY id DESC LIMIT 3;

-- hot: the newest rows of a union
SELECT * FROM (SELECT 'event' AS what, id FROM events UNION ALL SELECT 'again', id FROM events WHERE kind = 'k1') feed ORDER BY id DESC, what LIMIT 5;

-- hot: whole rows as JSON
SELECT row_to_json(e)::text, to_jsonb(e.*), to_json(fields)::text
FROM events e, LATERAL (SELECT e.id AS fields_id, 1 AS "a ""b", 2 AS fields_id) fields WHERE at > DATE '2024-03-15';

-- hot: the whole rows of groups
SELECT json_agg(t)::text, count(t) FROM (SELECT kind, count(*) FROM events WHERE at > DATE '2024-03-14' GROUP BY 1 ORDER BY 1) t;

-- hot: a whole row that an outer join may leave null
SELECT e.id, to_jsonb(n) FROM events e LEFT JOIN notes n ON n.event_id = e.id WHERE e.at > DATE '2024-03-15';

-- hot: the newest groups of an inner join
SELECT e.id, count(*) FROM events e JOIN notes n ON n.event_id = e.id GROUP BY e.id HAVING count(*) > 1 ORDER BY e.id DESC LIMIT 4;

-- cold: groups that go on among the reclaimed rows
SELECT DISTINCT at FROM events ORDER BY at DESC LIMIT 200;

-- hot: a page in a WITH query that is read twice, and its partners
WITH page AS (SELECT id, amount FROM events ORDER BY id DESC LIMIT 9)
SELECT (SELECT sum(amount) FROM page), (SELECT count(*) FROM notes WHERE event_id IN (SELECT id FROM page));

-- cold: the same for the oldest rows
WITH page AS MATERIALIZED (SELECT id FROM events ORDER BY id LIMIT 9) SELECT page.id, n.id FROM page LEFT JOIN notes n ON n.event_id = page.id;
