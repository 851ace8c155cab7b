// The small queries that an application and its dashboards send. Each is in the spelling of the tool that it is named for.
import { EVENTS, HOT_DAYS, OWNERS } from "./events.ts";

export interface EverydayQuery {
  readonly name: string;
  /** `hot` if its answer lies in the hot rows, `search` if it looks through the cold rows for a part of a value. */
  readonly reach: "hot" | "cold" | "search";
  /** It is prepared once, under a name. */
  readonly prepared?: true;
  /** Gives the text and then the parameters. Each run has another number, so that no answer can be kept. */
  statement(run: number): readonly [string, ...unknown[]];
}

const COLUMNS = ["id", "owner_id", "at", "kind", "amount", "parent_id", "reference", "payload", "tags"];
const listed = (spell: (column: string) => string) => COLUMNS.map(spell).join(", ");

const DJANGO = `SELECT ${listed((column) => `"events"."${column}"`)} FROM "events"`;
const RAILS = `SELECT "events".* FROM "events"`;
const PRISMA = `SELECT ${listed((column) => `"events"."${column}"`)} FROM "events"`;
const SEQUELIZE = `SELECT ${listed((column) => `"${column}"`)} FROM "events" AS "Event"`;
const HIBERNATE = `select ${listed((column) => `e1_0.${column}`)} from events e1_0`;

const owner = (run: number) => ((run * 37) % OWNERS) + 1;
const hotId = (run: number) => EVENTS - 1000 - ((run * 7919) % (EVENTS / 20));
const coldId = (run: number) => 1000 + ((run * 104_729) % (EVENTS * 0.8));
const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000).toISOString();
const hotTime = (run: number) => daysAgo(5 + (run % 30));
const coldTime = (run: number) => daysAgo(HOT_DAYS * 2 + (run % 300));
export const some = (count: number, value: (run: number) => number, run: number) =>
  Array.from({ length: count }, (_, index) => value(run * count + index));

export const query = (
  name: string,
  reach: EverydayQuery["reach"],
  statement: EverydayQuery["statement"],
): EverydayQuery => ({
  name,
  reach,
  statement,
});
export const prepared = (...given: Parameters<typeof query>): EverydayQuery => ({ ...query(...given), prepared: true });

export const EVERYDAY_QUERIES: readonly EverydayQuery[] = [
  query("A timestamptz beside a date", "hot", () => [
    `SELECT count(*) FROM events WHERE at >= DATE '${daysAgo(1).slice(0, 10)}'`,
  ]),
  query("Keyset page", "hot", (run) => [
    "SELECT * FROM events WHERE (at, id) > ($1, $2) ORDER BY at, id LIMIT 50",
    hotTime(run),
    hotId(run),
  ]),
  query("The newest 20, with their owners", "hot", () => [
    "SELECT e.id, e.at, o.name FROM events e JOIN owners o ON o.id = e.owner_id ORDER BY e.at DESC LIMIT 20",
  ]),
  query("The latest of each of 300 owners", "hot", () => [
    `SELECT o.id, e.id, e.at FROM owners o,
       LATERAL (SELECT * FROM events WHERE owner_id = o.id ORDER BY at DESC LIMIT 1) e WHERE o.id <= 300`,
  ]),
  query("An owner's newest 200", "cold", (run) => [
    "SELECT * FROM events WHERE owner_id = $1 ORDER BY at DESC LIMIT 200",
    owner(run),
  ]),
  query("jsonb containment", "search", (run) => [
    `SELECT * FROM events WHERE payload @> '{"session": "s${run + 100}"}'`,
  ]),
  query("Array containment", "search", (run) => [`SELECT id FROM events WHERE tags @> ARRAY['campaign${run + 100}']`]),
  query("A recursive query", "hot", (run) => [
    `WITH RECURSIVE chain AS (SELECT id, parent_id FROM events WHERE id = $1
       UNION ALL SELECT e.id, e.parent_id FROM events e JOIN chain ON e.id = chain.parent_id) SELECT * FROM chain`,
    hotId(run),
  ]),
  query("Each row's previous one", "hot", (run) => [
    `SELECT id, (SELECT max(p.at) FROM events p WHERE p.owner_id = e.owner_id AND p.at < e.at) FROM events e
     WHERE id BETWEEN $1 AND $1::bigint + 49`,
    hotId(run),
  ]),
  query("A PL/pgSQL loop of 100 lookups", "hot", (run) => ["SELECT total_of($1, $2)", hotId(run), hotId(run) + 99]),
  query("An aggregate of all rows", "cold", () => ["SELECT kind, count(*), sum(amount) FROM events GROUP BY kind"]),

  query("Django: get a hot row", "hot", (run) => [`${DJANGO} WHERE "events"."id" = ${hotId(run)} LIMIT 21`]),
  query("Django: get a cold row", "cold", (run) => [`${DJANGO} WHERE "events"."id" = ${coldId(run)} LIMIT 21`]),
  query("Django: exists", "hot", (run) => [
    `SELECT 1 AS "a" FROM "events" WHERE "events"."owner_id" = ${owner(run)} LIMIT 1`,
  ]),
  query("Django: a page of the admin", "hot", (run) => [
    `SELECT "events"."id", "events"."at", "owners"."name" FROM "events"
     INNER JOIN "owners" ON ("events"."owner_id" = "owners"."id")
     WHERE "events"."kind" = 'order' ORDER BY "events"."id" DESC LIMIT 100 OFFSET ${100 * (run % 5)}`,
  ]),
  query("Django: a recent day, by __date", "hot", (run) => [
    `SELECT COUNT(*) AS "__count" FROM "events" WHERE ("events"."owner_id" = ${owner(run)}
     AND ("events"."at" AT TIME ZONE 'UTC')::date = '${hotTime(run).slice(0, 10)}'::date)`,
  ]),
  prepared("Rails: find", "hot", (run) => [`${RAILS} WHERE "events"."id" = $1 LIMIT $2`, hotId(run), 1]),
  prepared("Rails: last", "hot", () => [`${RAILS} ORDER BY "events"."id" DESC LIMIT $1`, 1]),
  prepared("Rails: first", "cold", () => [`${RAILS} ORDER BY "events"."id" ASC LIMIT $1`, 1]),
  prepared("Rails: find_each", "cold", (run) => [
    `${RAILS} WHERE "events"."id" > $1 ORDER BY "events"."id" ASC LIMIT $2`,
    coldId(run),
    1000,
  ]),
  prepared("Rails: an owner's count", "cold", (run) => [
    `SELECT COUNT(*) FROM "events" WHERE "events"."owner_id" = $1`,
    owner(run),
  ]),
  prepared("Prisma: findUnique by a UUID, hot", "hot", (run) => [
    `${PRISMA} WHERE ("events"."reference" = md5($1)::uuid AND 1=1) LIMIT $2 OFFSET $3`,
    hotId(run),
    1,
    0,
  ]),
  prepared("Prisma: findUnique by a UUID, cold", "cold", (run) => [
    `${PRISMA} WHERE ("events"."reference" = md5($1)::uuid AND 1=1) LIMIT $2 OFFSET $3`,
    coldId(run),
    1,
    0,
  ]),
  prepared("Prisma: a page by cursor", "hot", (run) => [
    `${PRISMA} WHERE "events"."id" <= (SELECT "events"."id" FROM "events" WHERE ("events"."id") = ($1))
     ORDER BY "events"."id" DESC LIMIT $2 OFFSET $3`,
    hotId(run),
    20,
    1,
  ]),
  query("Sequelize: 20 rows by their keys", "hot", (run) => [
    `${SEQUELIZE} WHERE "Event"."id" IN (${some(20, hotId, run)})`,
  ]),
  query("Sequelize: an owner's newest 10", "hot", (run) => [
    `${SEQUELIZE} WHERE "Event"."owner_id" = ${owner(run)} ORDER BY "Event"."at" DESC LIMIT 10`,
  ]),
  query("Sequelize: an old day", "cold", (run) => [
    `${SEQUELIZE} WHERE "Event"."at" BETWEEN '${coldTime(run + 1)}' AND '${coldTime(run)}' AND "Event"."kind" = 'refund'`,
  ]),
  prepared("Hibernate: a batch of keys", "hot", (run) => [
    `${HIBERNATE} where e1_0.id = any ($1)`,
    some(16, hotId, run),
  ]),
  prepared("Hibernate: a row's children", "cold", (run) => [`${HIBERNATE} where e1_0.parent_id=$1`, coldId(run)]),
  prepared("Hibernate: a page since a time", "hot", (run) => [
    `${HIBERNATE} where e1_0.owner_id=$1 and e1_0.at>=$2 order by e1_0.at desc offset $3 rows fetch first $4 rows only`,
    owner(run),
    hotTime(run),
    0,
    25,
  ]),
  query("Dashboard: the last day, by hour", "hot", () => [
    `SELECT date_trunc('hour', at), count(*), sum(amount) FROM events
     WHERE at > date_trunc('day', now()) - interval '1 day' GROUP BY 1 ORDER BY 1`,
  ]),
  query("Dashboard: the week's top owners", "hot", () => [
    `SELECT o.name, sum(e.amount) FROM events e JOIN owners o ON o.id = e.owner_id
     WHERE e.at >= current_date - 7 GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10`,
  ]),
  query("Dashboard: the latest time", "hot", () => ["SELECT max(at) FROM events"]),
  query("Dashboard: owners with a refund", "hot", () => [
    `SELECT id FROM owners o WHERE id <= 50 AND EXISTS (SELECT FROM events WHERE owner_id = o.id AND kind = 'refund')`,
  ]),
];
