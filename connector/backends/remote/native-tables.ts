import { LRUCache } from "lru-cache";
import {
  type FileSet,
  type Manifest,
  type Presented,
  type PresentedSource,
  typesByField,
} from "../../catalog/manifest.ts";
import { messageOf, UserError } from "../../errors.ts";
import { type Description, descriptionOf } from "../backend.ts";
import { allRows, type NativeTable, type Service } from "./service.ts";

/** A count of rows only guides the choice of a plan, so it may be this old. */
const KEEP_COUNT_MS = 10 * 60_000;

/** Presents the tables and views that the backend itself holds. Nothing is known of their values' bounds. */
export class NativeTables {
  private readonly counts: LRUCache<string, number>;

  constructor(private readonly service: Service) {
    this.counts = new LRUCache({
      max: 1000,
      ttl: KEEP_COUNT_MS,
      fetchMethod: async (from) => Number((await allRows(service, `SELECT count(*) FROM ${from}`))[0]?.[0]),
    });
  }

  private async find({ path, table = "" }: PresentedSource): Promise<NativeTable> {
    const { name } = this.service.dialect;
    if (path) {
      throw new UserError(`${name} cannot read ${path}`, `Load it into ${name}, and give only --backend-table`);
    }
    return this.service.describe(table).catch((error: unknown) => {
      if (error instanceof UserError) throw error;
      throw new UserError(`${name} cannot describe ${table}: ${messageOf(error)}`, "Check its name and its grants");
    });
  }

  private read({ options }: PresentedSource, { sql, native }: NativeTable["columns"][number]) {
    return this.service.reading(`presented__rows.${sql}`, native, Boolean(options["truncate-nanoseconds"]));
  }

  async describe(source: PresentedSource): Promise<Description> {
    const { columns } = await this.find(source);
    const detected = columns.map((column) => ({
      ...this.read(source, column),
      name: column.name,
      form: column.native,
    }));
    return descriptionOf(source, detected);
  }

  /** Describes the table as one file. Each request checks the columns' types, since a changed one could round values. */
  async files({ columns, content: { source } }: Manifest<Presented>): Promise<FileSet[]> {
    const table = await this.find(source);
    const reads = Object.entries(source.columns ?? {}).map(([field, { name, form }]) => {
      const column = table.columns.find((candidate) => candidate.name === name && candidate.native === form);
      if (column) return [field, this.read(source, column).sql];
      throw new UserError(`${source.table} no longer has the ${form} column ${name}`, "Run tierline present again");
    });
    const file = {
      path: table.from,
      place: { table: `${table.from} AS presented__rows`, number: "0" },
      reads: Object.fromEntries(reads),
      // A file of no rows would be pruned, and rows may have come since.
      rows: Math.max(1, await this.counts.forceFetch(table.from)),
      ...{ bytes: 0, partition: [], bucket: 0, bounds: {} },
    };
    return [{ types: typesByField(columns), files: [file] }];
  }
}
