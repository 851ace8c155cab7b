import { WHOLE } from "../../backends/buckets.ts";
import type { Engine } from "../../engine/engine.ts";
import { offerKept, readFragment, withoutHeader } from "../../engine/fragments.ts";
import type { Offers } from "../../engine/kept-changes.ts";
import { asKeyBitmap } from "../../engine/key-bitmap.ts";
import { type ColdStatement, runStatement } from "../../engine/statement.ts";
import { failRequest } from "../../errors.ts";
import { ASK_FOR_KEPT } from "../../rdbms/hybrid.ts";
import type { Recording, RequestStart } from "../../requests/profiles.ts";
import type { ChannelScan } from "./channel.ts";
import type { RowSource } from "./cursor.ts";
import { inPieces } from "./first-page.ts";
import type { Request } from "./request.ts";

async function* runFragment(
  engine: Engine,
  channel: ChannelScan,
  offers: Offers,
  recording: Recording,
  signal: AbortSignal,
) {
  const fragment = await readFragment(engine, channel.input("request"), channel.input("reader"), offers);
  const rows = runStatement(engine, fragment, recording, signal);
  yield* channel.project(fragment.bitmap ? asKeyBitmap(rows, fragment.bitmap) : rows);
}

async function* noRows(): AsyncGenerator<never, void> {}

/** The rows of a SELECT that postgres_fdw has sent. */
export function sourceOf(
  engine: Engine,
  sent: Request,
  origin: Pick<RequestStart, "caller" | "cursor">,
  offers: Offers,
): RowSource {
  const { columns } = sent;
  if ("channel" in sent && sent.channel.has("ticket")) {
    const { channel } = sent;
    const scan =
      engine.scanTokens.find(channel.input("ticket")) ?? failRequest("the channel's scan token is not valid");
    return { columns, feedsFallback: true, open: (signal) => ({ batches: channel.project(scan(signal)) }) };
  }
  if ("isEmpty" in sent || ("channel" in sent && sent.channel.isNull("request")))
    return { columns, open: () => ({ batches: noRows() }) };
  if ("channel" in sent && sent.channel.input("request").startsWith(ASK_FOR_KEPT)) {
    const { channel } = sent;
    const permit = channel.input("request").slice(ASK_FOR_KEPT.length);
    return {
      columns,
      open: () => ({ batches: channel.project(offerKept(engine, permit, channel.input("reader"), offers)) }),
    };
  }
  const request = "channel" in sent ? withoutHeader(sent.channel.input("request")) : sent.statement.sql;
  return {
    columns,
    open(signal, demand) {
      const door = "channel" in sent ? "gateway" : "fdw";
      const recording = engine.profiles.begin({ door, ...origin, request, ...WHOLE });
      if ("channel" in sent)
        return { batches: runFragment(engine, sent.channel, offers, recording, signal), recording };
      const run = (statement: ColdStatement) => runStatement(engine, statement, recording, signal);
      const batches = sent.isSorted ? inPieces(engine, sent.statement, { run, demand, signal }) : run(sent.statement);
      return { batches, recording };
    },
  };
}
