import { requestRows } from "../../connector/endpoints/preprocessor/client/request.ts";
import { loadSecret } from "../../connector/secret.ts";

/** The lines of CSV that the running connector answers a location file with: the header, then the rest in order. */
export async function askLines({ settings }, location) {
  const door = { host: settings.advertise, port: settings.httpPort, secret: loadSecret(settings) };
  let text = "";
  await requestRows(door, Buffer.from(JSON.stringify(location)), {}, (records) => {
    text += records;
  });
  const [header, ...lines] = text.split("\n").slice(0, -1);
  return [header, ...lines.sort()];
}
