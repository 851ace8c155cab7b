// Concurrent writers and readers of a table and its untouched twin. Each transaction does the same to both, so any
// snapshot must show the same rows in both, whatever Tierline does meanwhile.
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { expect } from "vitest";
import { gatewayUrl } from "../rewrites/gateway.ts";
import { openSession } from "../support/site.ts";
import { outcomeOf } from "./twin.ts";

const ROWS = 400;
export const FIRST_DAY = "2010-01-01";

/** No one deletes or moves the rows of customer 1, whose ids are multiples of 50, so an UPDATE of one must never miss. */
export const shop = (partitioned) => `
  CREATE TABLE @.customers (id int PRIMARY KEY);
  INSERT INTO @.customers SELECT generate_series(1, 50);
  CREATE TABLE @.t (
    id int, day date NOT NULL, code text, customer int REFERENCES @.customers ON DELETE CASCADE, amount int NOT NULL,
    ${partitioned ? "PRIMARY KEY (id, day), UNIQUE (code, day)) PARTITION BY RANGE (day)" : "PRIMARY KEY (id), UNIQUE (code))"};
  ${[2010, 2011, 2012, 2013]
    .map(
      (year) => `CREATE TABLE @.y${year} PARTITION OF @.t FOR VALUES FROM ('${year}-01-01') TO ('${year + 1}-01-01');`,
    )
    .filter(() => partitioned)
    .join("")}
  INSERT INTO @.t SELECT i, date '${FIRST_DAY}' + i * 3, 'c' || i, 1 + i % 50, 0 FROM generate_series(1, ${ROWS}) i;
  INSERT INTO @.t SELECT -i, date '${FIRST_DAY}' + i, NULL, 1, 0 FROM generate_series(101, 200) i;`;

const between = (min, max) => fc.noBias(fc.integer({ min, max }));
const id = between(-20, ROWS + 300).filter((n) => n % 50 !== 0);
const counter = between(1, ROWS / 50).map((n) => n * 50);
const customer = between(2, 50);
const dayOf = (n) => `date '${FIRST_DAY}' + ${Math.min(Math.abs(n), ROWS) * 3}`;
const of = (arbitraries, write) => fc.tuple(...arbitraries).map((values) => write(...values));

/** These do the same under READ COMMITTED, where the table's statement and the twin's have different snapshots. */
const inserts = [
  of([id, id, customer], (n, other, who) => `INSERT INTO @.t VALUES (${n}, ${dayOf(other)}, 'c${other}', ${who}, 1)`),
  of([id, customer], (n, who) => `INSERT INTO @.t VALUES (${n}, ${dayOf(n)}, NULL, ${who}, 2)`),
];
const increment = of([counter], (n) => `UPDATE @.t SET amount = amount + 1 WHERE id = ${n} RETURNING amount`);
const ofCustomers = [
  of([customer], (n) => `DELETE FROM @.customers WHERE id = ${n}; INSERT INTO @.customers VALUES (${n})`),
];
/** These need one snapshot for both. */
const changes = [
  of([id], (n) => `UPDATE @.t SET amount = amount + 10 WHERE id BETWEEN ${n} AND ${n + 4} RETURNING *`),
  of([id], (n) => `DELETE FROM @.t WHERE id = ${n} RETURNING *`),
  of([id, id], (n, to) => `UPDATE @.t SET id = ${to} WHERE id = ${n}`),
  of([id, id], (n, to) => `UPDATE @.t SET day = ${dayOf(to)} WHERE id = ${n}`),
  of([id, id], (n, to) => `UPDATE @.t SET code = 'c${to}' WHERE id = ${n}`),
];
/** A view takes these only through the gateway. */
const upserts = [
  of([id], (n) => `INSERT INTO @.t VALUES (${n}, ${dayOf(n)}, NULL, 2, 3) ON CONFLICT DO NOTHING`),
  of(
    [id],
    (n) => `MERGE INTO @.t USING (SELECT ${n}) given (n) ON id = n WHEN MATCHED THEN UPDATE SET amount = 7
            WHEN NOT MATCHED THEN INSERT VALUES (n, ${dayOf(n)}, NULL, 2, 4)`,
  ),
];

const queries = [
  fc.constant("SELECT count(*), sum(id), sum(amount), min(id), max(day) FROM @.t"),
  fc.constant("SELECT customer, count(*), sum(amount) FROM @.t GROUP BY 1"),
  fc.constant("SELECT * FROM @.t"),
  of([id], (n) => `SELECT * FROM @.t WHERE id = ${n}`),
  of([id], (n) => `SELECT count(*), max(amount) FROM @.t WHERE id > ${n}`),
  of([id], (n) => `SELECT count(*), max(id) FROM @.t WHERE day < ${dayOf(n)}`),
];

const LEVELS = ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"];
const CONFLICTS = ["40001", "40P01"];

/** An endless, seeded series of an arbitrary's values. */
export function* valuesOf(arbitrary, seed) {
  for (let batch = 0; ; batch++) yield* fc.sample(fc.noBias(arbitrary), { seed: seed * 1000 + batch, numRuns: 200 });
}

/** A conflict between transactions, after which the application would try again. */
class Conflict extends Error {}

export class Model {
  /** Set while the table's own name shows only the rows that are not reclaimed. */
  hidesRows = false;
  /** Odd while the connector is down, and higher after each time. */
  outages = 0;
  readonly counts = { writes: 0, refusals: 0, reads: 0, conflicts: 0 };
  private running = true;
  private readonly transactions = new Set();
  private readonly clients = [];
  private failure;

  constructor(
    private readonly site,
    private readonly schema,
    private readonly seed,
  ) {}

  start() {
    const plan = (...statements) => fc.array(fc.oneof(...statements), { minLength: 1, maxLength: 3 });
    const query = fc.oneof(...queries);
    for (const [index, viaGateway] of [false, true].entries()) {
      const inOneSnapshot = plan(...inserts, increment, ...changes, ...ofCustomers, ...(viaGateway ? upserts : []));
      const writes = fc.oneof(
        fc.record({ level: fc.constant(LEVELS[0]), statements: plan(...inserts, increment, increment) }),
        fc.record({ level: fc.constantFrom(...LEVELS.slice(1)), statements: inOneSnapshot }),
      );
      const work = fc.tuple(writes, fc.option(query, { freq: 2 }), between(0, 9));
      for (const copy of [0, 2]) this.client(viaGateway, valuesOf(work, this.seed + index + copy), this.write);
      const reads = fc.tuple(fc.constantFrom(...LEVELS), fc.array(query, { minLength: 1, maxLength: 2 }), fc.boolean());
      this.client(viaGateway, valuesOf(reads, this.seed + index), this.read);
    }
  }

  /** Waits until the transactions that are open now have ended. */
  settle = () => Promise.allSettled([...this.transactions]);

  /** Lets the clients commit some more, and fails if any has seen a difference. */
  async proceed(writes = 6) {
    const goal = this.counts.writes + writes;
    while (this.counts.writes < goal && !this.failure) await sleep(20);
    if (this.failure) throw this.failure;
  }

  /** Changes a hundred rows that no client writes to. Those are enough for the connector to keep the changes. */
  async changeMany() {
    const update = (schema) => `UPDATE ${schema}.t SET amount = amount + 1 WHERE id < -100`;
    const { code } = await outcomeOf(this.site, `${update(this.schema)}; ${update(`${this.schema}_twin`)}`);
    expect([undefined, ...CONFLICTS]).toContain(code);
  }

  async stop() {
    this.running = false;
    await Promise.all(this.clients);
    if (this.failure) throw this.failure;
  }

  private client(viaGateway, plans, run) {
    const loop = async () => {
      let session;
      while (this.running && !this.failure) {
        const outages = this.outages;
        try {
          session ??= await openSession(viaGateway ? gatewayUrl(this.site) : this.site.url);
          const transaction = run.call(this, session, plans.next().value);
          this.transactions.add(transaction);
          await transaction.finally(() => this.transactions.delete(transaction));
        } catch (error) {
          const wasCutOff = error.name !== "AssertionError" && (outages % 2 === 1 || outages !== this.outages);
          if (error instanceof Conflict) this.counts.conflicts++;
          else if (!wasCutOff) this.failure ??= error;
          await session?.rows("ROLLBACK").catch(() => {});
          if (wasCutOff || outages !== this.outages) session = void session?.client.end();
        }
        if (outages !== this.outages) session = void session?.client.end();
        await sleep(30);
      }
      await session?.client.end();
    };
    this.clients.push(loop());
  }

  /** Gives the statement's outcome, which may be that it broke a constraint. */
  private async run(session, sql, schema = this.schema) {
    const outcome = await outcomeOf(session, sql.replaceAll("@", schema));
    if (CONFLICTS.includes(outcome.code)) throw new Conflict();
    if (outcome.message !== undefined) throw new Error(`${outcome.code}: ${outcome.message}, in ${schema}: ${sql}`);
    return outcome;
  }

  private onTwin = (session, sql) => this.run(session, sql, `${this.schema}_twin`);

  private async compare(session, level, sql, byOwnName) {
    const tiered = byOwnName && !this.hidesRows ? this.schema : `${this.schema}_h`;
    if (level === LEVELS[0]) {
      const side = (schema) =>
        `(SELECT string_agg(found::text, ' ' ORDER BY found::text) FROM (${sql.replaceAll("@", schema)}) found)`;
      const [{ rows }] = await this.run(
        session,
        `SELECT ${side(tiered)} || '=' || ${side(`${this.schema}_twin`)} UNION ALL
                                                  SELECT (${side(tiered)} IS NULL) || '=' || (${side(`${this.schema}_twin`)} IS NULL)`,
      );
      for (const [ours, theirs = ours] of rows.map((row) => row.split("=")))
        expect(ours, `${tiered}: ${sql}`).toBe(theirs);
    } else expect(await this.run(session, sql, tiered), `${tiered}: ${sql}`).toEqual(await this.onTwin(session, sql));
    this.counts.reads++;
  }

  private async read(session, [level, statements, byOwnName]) {
    await this.run(session, `BEGIN ISOLATION LEVEL ${level}`);
    for (const sql of statements) {
      await this.compare(session, level, sql, byOwnName);
      await sleep(40);
    }
    await this.run(session, "COMMIT");
  }

  /** The table goes first, so that only its own locks keep the writers apart. */
  private async write(session, [{ level, statements }, query, ending]) {
    const allowed = statements.filter((sql) => !this.hidesRows || /^INSERT|customers/.test(sql));
    await this.run(session, `BEGIN ISOLATION LEVEL ${level}`);
    for (const sql of allowed) {
      await this.run(session, "SAVEPOINT before");
      const outcome = await this.run(session, sql);
      if (outcome.code) await this.checkRefusal(session, sql, outcome);
      else expect(outcome, `${level}: ${sql}`).toEqual(await this.onTwin(session, sql));
    }
    if (query) await this.compare(session, level, query, ending % 2 === 0);
    await this.run(session, ending === 0 ? "ROLLBACK" : "COMMIT");
    this.counts.writes++;
  }

  /** A constraint looks past the snapshot, so another writer may resolve a conflict between the two tries, but not each time. */
  private async checkRefusal(session, sql, refusal) {
    for (let attempt = 1; ; attempt++) {
      await this.run(session, "ROLLBACK TO before");
      const expected = await this.onTwin(session, sql);
      await this.run(session, "ROLLBACK TO before");
      this.counts.refusals++;
      // A row may break two constraints, and which is checked first is not specified.
      if (expected.code) return;
      if (!isDeepStrictEqual(await this.run(session, sql), refusal)) throw new Conflict();
      if (attempt === 3) expect(refusal, sql).toEqual(expected);
    }
  }
}
