import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import type { Server, Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { fdwEndpoint } from "../endpoints/fdw/endpoint.ts";
import { gatewayEndpoint } from "../endpoints/gateway/endpoint.ts";
import { withMonitoredPlans } from "../endpoints/gateway/monitored.ts";
import { OwnNames } from "../endpoints/gateway/own-name/own-names.ts";
import { OwnNameTranslator } from "../endpoints/gateway/own-name/translator.ts";
import { HybridRewriter } from "../endpoints/gateway/rewriting/hybrid-rewriter.ts";
import { withLocalSubqueries } from "../endpoints/gateway/rewriting/local-values.ts";
import { Engine } from "../engine/engine.ts";
import { messageOf, UserError } from "../errors.ts";
import type { Log } from "../monitor/log.ts";
import { Monitor } from "../monitor/monitor.ts";
import { planningThreads } from "../planning/pool.ts";
import { loadSecret } from "../secret.ts";
import { isOracleSite, type Settings } from "../settings.ts";
import { openCache } from "../storage/open.ts";
import { loadTlsIdentity } from "../tls.ts";
import { httpApp } from "./http.ts";

export interface Service {
  readonly engine: Engine;
  readonly rewriter: HybridRewriter;
  readonly monitor: Monitor;
  /** Cuts every connection. A statement that was reading fails. */
  close(): Promise<void>;
}

/** With two spare threads, one can take a slow statement while the other answers until a third has loaded. */
const SPARE_PLANNING_THREADS = 2;

const LOOK_FOR_COPIES_MS = 50;

/** Lets go of all that may hold erased rows, once their versions have left the data folder. */
async function forget({ engine, rewriter, monitor }: Omit<Service, "close">): Promise<void> {
  // A native copy of the old files must be in the cache by the time that the caller empties it.
  while (engine.backend.copies?.pending) await sleep(LOOK_FOR_COPIES_MS);
  openCache(engine.settings).unlinkIdle();
  engine.forget();
  rewriter.forget();
  await monitor.forget();
}

export async function startService(settings: Settings, log: Log = () => {}): Promise<Service> {
  loadSecret(settings);
  const identity = loadTlsIdentity(settings);
  if (!isOracleSite(settings)) planningThreads.keepSpare(SPARE_PLANNING_THREADS);
  const engine = await Engine.open(settings);
  engine.backend.copies?.start();
  const rewriter = new HybridRewriter(engine);
  const monitor = new Monitor(engine, log);
  const app = httpApp(engine, monitor, () => forget({ engine, rewriter, monitor }));
  const servers: Server[] = [];
  const sockets = new Set<Socket>();
  const close = async () => {
    const closed = servers.map((server) => once(server.close(), "close"));
    for (const socket of sockets) socket.destroy();
    await Promise.all(closed);
    await monitor.close();
    await engine.close();
  };
  const listen = async (server: Server, port: number, setting: string) => {
    server.on("connection", (socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
    await once(server.listen(port, settings.listen), "listening").catch(async (error: unknown) => {
      await close();
      throw new UserError(`Cannot listen on port ${port}: ${messageOf(error)}`, `Stop what uses it, or set ${setting}`);
    });
    servers.push(server);
  };
  if (!isOracleSite(settings)) {
    await listen(fdwEndpoint(engine), settings.fdwPort, "OFFLOAD_FDW_PORT");
    const ownNames = new OwnNames(engine);
    const newTranslator = () => new OwnNameTranslator(ownNames);
    const gateway = gatewayEndpoint(
      settings,
      withMonitoredPlans(withLocalSubqueries(rewriter)),
      monitor,
      engine.drain,
      newTranslator,
    );
    await listen(gateway, settings.gatewayPort, "OFFLOAD_GATEWAY_PORT");
  }
  // HTTP comes last, so that /health answers only when every endpoint is open.
  const http = identity ? createSecureServer({ cert: identity.cert, key: identity.key }, app) : createServer(app);
  await listen(http, settings.httpPort, "OFFLOAD_HTTP_PORT");
  return { engine, rewriter, monitor, close };
}
