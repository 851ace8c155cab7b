import pLimit from "p-limit";
import type pg from "pg";
import type { CallerSession, Description, ResultColumn } from "./rewriter.ts";

const AS_TEXT = { getTypeParser: () => (text: string) => text };

function describeOn(client: pg.Client, sql: string, parameterTypes: readonly number[]): Promise<Description> {
  return new Promise((resolve, reject) => {
    const description = { parameterTypes, columns: [] as ResultColumn[] };
    const onParameters = ({ dataTypeIDs }: { dataTypeIDs: number[] }) => {
      description.parameterTypes = dataTypeIDs.map((oid) => oid >>> 0);
    };
    const request = {
      submit(connection: pg.Connection) {
        connection.on("parameterDescription", onParameters);
        connection.once("readyForQuery", () => connection.off("parameterDescription", onParameters));
        connection.parse({ name: "", text: sql, types: parameterTypes.map(String) }, true);
        connection.describe({ type: "S", name: "" }, true);
        connection.sync();
      },
      handleRowDescription({ fields }: { fields: pg.FieldDef[] }) {
        description.columns = fields.map(({ name, dataTypeID, dataTypeModifier }) => ({
          name,
          typeOid: dataTypeID,
          typeModifier: dataTypeModifier,
        }));
      },
      handleError: reject,
      handleReadyForQuery: () => resolve(description),
    };
    client.query(request);
  });
}

/** The session of a client that has no query in progress, for rewriting without the proxy. */
export function clientSession(client: pg.Client): CallerSession {
  async function guarded<T>(work: () => Promise<T>): Promise<T | undefined> {
    // pg reports a failed query before the transaction status that follows it, so an empty query waits for that.
    await client.query("");
    if (client.getTransactionStatus() !== "T") return work().catch(() => undefined);
    await client.query("SAVEPOINT tierline_probe");
    const result = await work().catch(() => undefined);
    await client.query("ROLLBACK TO tierline_probe; RELEASE tierline_probe");
    return result;
  }
  const oneAtATime = pLimit(1);
  const attempt = <T>(work: () => Promise<T>) => oneAtATime(() => guarded(work)).catch(() => undefined);
  return {
    query: (text, values = []) =>
      attempt(async () => (await client.query({ text, values: [...values], rowMode: "array", types: AS_TEXT })).rows),
    describe: (sql, parameterTypes) => attempt(() => describeOn(client, sql, parameterTypes)),
  };
}
