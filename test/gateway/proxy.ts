import { execFile } from "node:child_process";
import { once } from "node:events";
import { gatewayEndpoint } from "../../connector/endpoints/gateway/endpoint.ts";
import { loadSettings } from "../../connector/settings.ts";
import { postgresProgram } from "../../offload-cli/demo/cluster.ts";

/** `hybrid` is a view in both schemas. Its `route` tells whether a statement was rewritten. */
export const SCHEMA = `
  CREATE SCHEMA one; CREATE SCHEMA two;
  CREATE TABLE one.items AS SELECT g AS id, 'item ' || g AS name FROM generate_series(1, 5) g;
  CREATE TABLE two.items AS SELECT g AS id, 'other ' || g AS name FROM generate_series(1, 3) g;
  CREATE VIEW one.hybrid AS SELECT *, 'written' AS route FROM one.items;
  CREATE VIEW two.hybrid AS SELECT *, 'written' AS route FROM two.items;
  CREATE TABLE public.notes (id int UNIQUE DEFERRABLE INITIALLY DEFERRED);
  DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET search_path = one, public', current_database()); END $$`;

const SCHEMA_OF = "SELECT relnamespace::regnamespace FROM pg_class WHERE oid = $1::regclass AND relkind = 'v'";

/** Pins `hybrid` to the schema in which the session finds it, so a stale or misplaced answer gives wrong rows. */
export function testRewriter({ failingProbes = false } = {}) {
  const rewriter = {
    asked: [],
    answers: 0,
    mayRewrite: (sql) => sql.includes("hybrid"),
    async rewrite(statement, session) {
      rewriter.asked.push(statement);
      if (!/FROM hybrid/.test(statement.sql)) return undefined;
      const probes = failingProbes ? [session.query("SELECT 1 / $1", ["0"]), session.describe("SELECT nil", [])] : [];
      const [found] = await Promise.all([session.query(SCHEMA_OF, ["hybrid"]), ...probes]);
      if (!found?.[0]) return undefined;
      const source = `FROM (SELECT *, 'rewrite' AS route FROM ${found[0][0]}.items) hybrid`;
      const sql = statement.sql.replace("FROM hybrid", source);
      const described = sql.includes("unchecked") ? statement : await session.describe(sql, statement.parameterTypes);
      if (described?.parameterTypes.length !== statement.parameterTypes.length) return undefined;
      rewriter.answers++;
      return { sql, parameterTypes: statement.parameterTypes };
    },
  };
  return rewriter;
}

/** Gives the site's URL by way of a gateway. */
export async function openGateway(site, rewriter, env = {}, monitor = undefined) {
  const server = gatewayEndpoint(loadSettings({ ...site.env, ...env }), rewriter, monitor);
  const sockets = [];
  server.on("connection", (socket) => sockets.push(socket));
  await once(server.listen(0, "127.0.0.1"), "listening");
  site.onClose(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return Object.assign(new URL(site.url), { port: server.address().port }).href;
}

export function run(program, args, input = "") {
  return new Promise((resolve) => {
    const child = execFile(program, args, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
    child.stdin.on("error", () => {}).end(input);
  });
}

export const psql = (url, commands, input = "") =>
  run(postgresProgram("psql"), ["-XAtq", url, ...commands.flatMap((command) => ["-c", command])], input);
