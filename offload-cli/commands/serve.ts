import { once } from "node:events";
import { logTo } from "../../connector/monitor/log.ts";
import { isOracleSite, requireRdbmsUrl, wholeSetting } from "../../connector/settings.ts";
import type { DefineCommand } from "./define.ts";

/** How long running statements get to end after SIGTERM: less than the 30 seconds after which Kubernetes kills. */
const DRAIN_SECONDS = 25;

/** How often the writable tables' changes are counted. */
const FOLD_SECONDS = 10;

export const defineServe: DefineCommand = (program, context) => {
  program
    .command("serve")
    .description("Run the connector, which answers the database's requests for cold rows and folds changed ones")
    .action(async () => {
      const { settings, stdout, stderr } = context();
      const { startService } = await import("../../connector/service/service.ts");
      requireRdbmsUrl(settings);
      const seconds = wholeSetting(settings.environment, "OFFLOAD_DRAIN_SECONDS", DRAIN_SECONDS, 86_400);
      const foldSeconds = wholeSetting(settings.environment, "OFFLOAD_FOLD_SECONDS", FOLD_SECONDS, 86_400);
      const { keepFolding } = await import("../upkeep/auto-fold.ts");
      const log = logTo(stderr);
      const service = await startService(settings, log);
      const { listen, httpPort, backend } = settings;
      log("info", "service started", { listen, httpPort, backend });
      stdout.write(
        `Ready on ${settings.listen}: HTTP port ${settings.httpPort}, FDW port ${settings.fdwPort}, gateway port ${settings.gatewayPort}\n`,
      );
      const stopFolding = new AbortController();
      const folds = foldSeconds > 0 && !isOracleSite(settings);
      const folding = folds ? keepFolding(service.engine, foldSeconds, log, stopFolding.signal) : undefined;
      const [signal] = await Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);
      stopFolding.abort();
      if (signal === "SIGTERM") {
        log("info", "service draining", { seconds });
        const cut = new AbortController();
        setTimeout(() => cut.abort(), seconds * 1000).unref();
        for (const next of ["SIGTERM", "SIGINT"]) process.once(next, () => cut.abort());
        if (!(await service.engine.drain.finish(cut.signal))) log("warn", "statements cut short");
      }
      await Promise.all([service.close(), folding]);
      log("info", "service stopped");
    });
};
