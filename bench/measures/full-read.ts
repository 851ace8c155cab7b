import type pg from "pg";
import { type Measure, race, versus } from "../lab/harness.ts";
import type { Lab } from "../lab/lab.ts";
import { totalsCheck } from "../lab/totals.ts";
import { secondServer } from "../peers/stock-tiering.ts";

/** The peer: a second PostgreSQL that reads through postgres_fdw, by two tables that differ in fetch size. */
async function stockTiering(lab: Lab): Promise<pg.Client> {
  const session = await secondServer(lab);
  await session.query(`
    IMPORT FOREIGN SCHEMA sh LIMIT TO (sales) FROM SERVER cold INTO public;
    ALTER FOREIGN TABLE public.sales RENAME TO by_10000;
    IMPORT FOREIGN SCHEMA sh LIMIT TO (sales) FROM SERVER cold INTO public;
    ALTER FOREIGN TABLE public.sales OPTIONS (fetch_size '5000')`);
  return session;
}

export const fullRead: Measure = async (lab) => {
  await lab.serve();
  const [session, peer] = [await lab.connect(), await stockTiering(lab)];
  const read = await totalsCheck(session);
  const ms = await race(lab.rounds, {
    stock: { run: () => read(peer, "public.sales") },
    stockBy10000: { run: () => read(peer, "public.by_10000") },
    preprocessor: { run: () => read(session, "sh_h.sales_parallel") },
    fdw: { run: () => read(session, "sh_h.sales") },
  });
  const stock = Math.min(ms.stock, ms.stockBy10000);
  const finding = (endpoint: string, ours: number, atLeast: number) => ({
    name: `Speed of a full read, ${endpoint}`,
    figures: versus(ours, "postgres_fdw to PostgreSQL", stock),
    value: stock / ours,
    unit: "x",
    target: { atLeast },
  });
  return [finding("preprocessor", ms.preprocessor, 2.5), finding("FDW endpoint", ms.fdw, 1.3)];
};
