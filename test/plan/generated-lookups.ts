// Small queries on the tables of lookups.test.ts, with values on both sides of the boundary and on it.
import fc from "fast-check";

const pick = fc.constantFrom;
const made = (write, ...parts) => fc.tuple(...parts).map((values) => write(...values));

const id = pick(-1, 20, 40, 600, 1437, 1438, 1439, 1440, 1441, 1600, 1790, 1799, 5030);
const day = pick("2024-01-05", "2024-02-28", "2024-02-29", "2024-03-01", "2024-03-02", "2024-03-06", "2024-03-14");
const time = made((date, hour) => `${date} ${hour}`, day, pick("00:00", "22:00", "23:00"));
const moment = fc.oneof(
  made((date) => `DATE '${date}'`, day),
  made((text, type) => `'${text}'${type}`, time, pick("", "::timestamp", "::timestamptz")),
  made((text) => `(now() - (now() - timestamptz '${text}'))`, time),
);
const comparison = pick(">", ">=", "=", "<", "<=", ">", ">=");
const timeOf = (alias) =>
  pick(
    `${alias}.at`,
    `${alias}.seen`,
    `${alias}.at::date`,
    `date_trunc('day', ${alias}.at)`,
    `(${alias}.at AT TIME ZONE 'Asia/Tokyo')`,
  );

const term = (alias) =>
  fc.oneof(
    made((a, is, b) => `${a} ${is} ${b}`, timeOf(alias), comparison, moment),
    made((a, is, b) => `${b} ${is} ${a}`, timeOf(alias), comparison, moment),
    made((is, value) => `${alias}.id ${is} ${value}`, comparison, id),
    made((ids) => `${alias}.id IN (${ids})`, fc.array(id, { minLength: 1, maxLength: 3 })),
    made((ids) => `${alias}.id = ANY (ARRAY[${ids}])`, fc.array(id, { minLength: 1, maxLength: 3 })),
    made((key) => `${alias}.reference = md5('${key}')::uuid`, fc.oneof(id, pick("moved"))),
    made(
      (is, at, value) => `(${alias}.at, ${alias}.id) ${is} (${at}, ${value})`,
      fc.oneof(comparison, pick("<>")),
      moment,
      id,
    ),
    pick("owner_id = 1", "owner_id >= 8", "kind = 'k1'", "amount > 16", "seen IS NULL").map(
      (text) => `${alias}.${text}`,
    ),
    pick(`payload @> '{"session": "s7"}'`, "tags @> ARRAY['c9']", "tags && '{c9,c140}'").map(
      (text) => `${alias}.${text}`,
    ),
  );

const condition = (alias) =>
  fc.oneof(
    pick("true"),
    term(alias),
    made((a, word, b) => `(${a} ${word} ${b})`, term(alias), pick("AND", "AND", "OR", "AND NOT"), term(alias)),
  );

const direction = pick(" DESC", " DESC", " DESC NULLS LAST", "", " NULLS FIRST");
const firstRows = (alias, last = "") =>
  made(
    (key, way, limit, offset) => `ORDER BY ${alias}.${key}${way}, ${alias}.id DESC${last} LIMIT ${limit}${offset}`,
    pick("at", "id", "seen"),
    direction,
    pick(0, 1, 1, 3, 44, 45, 46, 360),
    pick("", "", " OFFSET 1"),
  );

const [e, p] = [condition("e"), condition("p")];
const measure = pick("max(p.at)", "max(p.id)", "max(p.seen)", "min(p.at)", "count(*)");

const tie = pick(
  "n.event_id = e.id",
  "n.event_id = e.id",
  "n.id = e.id - 440",
  "n.event_id = e.id AND n.id % 3 > 0",
  "n.id = e.owner_id",
);
const page = made((where, rest) => `SELECT e.id, e.owner_id FROM events e WHERE ${where} ${rest}`, e, firstRows("e"));
const driver = fc.oneof(
  made((select) => `(${select}) e`, page),
  made((where) => `(SELECT * FROM events e WHERE ${where}) e`, e),
  made(
    (ids) => `(SELECT id, 1 AS owner_id FROM unnest(ARRAY[${ids}]) id) e`,
    fc.array(id, { minLength: 1, maxLength: 3 }),
  ),
);

export const withPartners = fc.oneof(
  made(
    (select, on) =>
      `WITH e AS (${select}) SELECT e.id, n.id, (SELECT count(*) FROM e) FROM e LEFT JOIN notes n ON ${on}`,
    page,
    tie,
  ),
  made(
    (where) =>
      `SELECT o.id, o.name, count(e.id) FROM owners o LEFT JOIN events e ON e.owner_id = o.id AND ${where} GROUP BY o.id ORDER BY o.id DESC LIMIT 3 OFFSET 1`,
    e,
  ),
  made(
    (where, on, owner) =>
      `SELECT e.id, n.id FROM owners o LEFT JOIN events e ON e.owner_id = o.id AND ${where} LEFT JOIN notes n ON ${on} WHERE o.id = ${owner}`,
    e,
    tie,
    pick(1, 8, 9),
  ),
  made(
    (where, way, limit) =>
      `SELECT e.at, count(*) FROM events e WHERE ${where} GROUP BY 1 ORDER BY 1${way} LIMIT ${limit}`,
    e,
    direction,
    pick(1, 5, 181, 182),
  ),
  made(
    (rows, how, on) => `SELECT e.id, n.id FROM ${rows} ${how} JOIN notes n ON ${on}`,
    driver,
    pick("", "LEFT", "RIGHT", "FULL"),
    tie,
  ),
  made((rows, on) => `SELECT e.id, (SELECT count(*) FROM notes n WHERE ${on}) FROM ${rows}`, driver, tie),
  made(
    (rows, not, on) => `SELECT e.id FROM ${rows} WHERE ${not} EXISTS (SELECT FROM notes n WHERE ${on})`,
    driver,
    pick("", "NOT"),
    tie,
  ),
  made(
    (not, rows) => `SELECT n.id FROM notes n WHERE n.event_id ${not} IN (SELECT id FROM ${rows})`,
    pick("", "", "NOT"),
    driver,
  ),
  made(
    (rows, on, step, where) =>
      `SELECT e.id, n.id, p.id FROM ${rows} LEFT JOIN notes n ON ${on} LEFT JOIN events p ON p.id = n.event_id${step} AND ${where}`,
    driver,
    tie,
    pick("", " - 2"),
    p,
  ),
  made(
    (rows) =>
      `SELECT e.id, n.last FROM ${rows} LEFT JOIN (SELECT event_id, max(id) AS last FROM notes GROUP BY 1) n ON n.event_id = e.id`,
    driver,
  ),
  made(
    (how, on, where, having, rest) =>
      `SELECT e.id, count(n.id) FROM events e ${how} JOIN notes n ON ${on} WHERE ${where} GROUP BY e.id, e.at, e.seen ${having} ${rest}`,
    pick("", "LEFT"),
    tie,
    e,
    pick("", "", "HAVING count(n.id) > 1"),
    firstRows("e"),
  ),
  made(
    (where, other, rest) =>
      `SELECT id FROM (SELECT id, at, seen FROM events e WHERE ${where} UNION ALL SELECT id + 1, at, seen FROM events p WHERE ${other}) e ${rest}`,
    e,
    p,
    firstRows("e"),
  ),
  made(
    (where) => `WITH r AS (SELECT * FROM events e WHERE ${where}) SELECT count(*), (SELECT max(id) FROM r) FROM r`,
    e,
  ),
);

export const lookups = fc.oneof(
  made((where, rest) => `SELECT e.* FROM events e WHERE ${where} ${rest}`, e, firstRows("e")),
  made((where) => `SELECT e.id, e.kind, e.payload FROM events e WHERE ${where}`, e),
  made((value, where) => `SELECT ${value} FROM events p WHERE ${where}`, measure, p),
  made((where) => `SELECT e.kind, avg(e.amount) FROM events e WHERE ${where} GROUP BY 1 ORDER BY 1 LIMIT 2`, e),
  made((where, limit) => `SELECT count(*) FROM (SELECT FROM events e WHERE ${where} LIMIT ${limit}) t`, e, pick(1, 50)),
  made(
    (how, partner, where, rest) => `SELECT e.id, n.id FROM events e ${how} JOIN ${partner} WHERE ${where} ${rest}`,
    pick("", "LEFT", "RIGHT"),
    pick("notes n ON n.event_id = e.id", "events n ON n.id = e.id - 2", "owners n ON n.id = e.owner_id AND n.id > 5"),
    e,
    firstRows("e", ", n.id"),
  ),
  made(
    (where, rest) =>
      `SELECT o.id, t.id FROM owners o LEFT JOIN LATERAL (SELECT p.id FROM events p WHERE p.owner_id = o.id AND ${where} ${rest}) t ON true WHERE o.id > 6`,
    p,
    firstRows("p"),
  ),
  made(
    (not, where) =>
      `SELECT id FROM owners o WHERE id > 6 AND ${not} EXISTS (SELECT FROM events p WHERE p.owner_id = o.id AND ${where})`,
    pick("", "NOT"),
    p,
  ),
  made(
    (value, where, first) =>
      `SELECT e.id, (SELECT ${value} FROM events p WHERE p.owner_id = e.owner_id AND p.at < e.at AND ${where}) FROM events e WHERE e.id IN (${first}, 1700)`,
    measure,
    p,
    id,
  ),
);
