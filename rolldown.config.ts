import { defineConfig } from "rolldown";
import manifest from "./package.json" with { type: "json" };

const LIBRARIES = { ...manifest.dependencies, ...manifest.optionalDependencies, ...manifest.peerDependencies };

const PROGRAMS = [
  "offload-cli/bin/tierline",
  "offload-cli/bin/offload",
  "offload-cli/bin/present",
  "connector/service/planning-thread",
];

// Node takes about half a millisecond to load a module, and a command needs hundreds. So the programs are bundled, in
// place of what the compiler wrote for them. Libraries stay in node_modules, where users can update them.
export default defineConfig({
  input: Object.fromEntries(PROGRAMS.map((path) => [path, `./${path}.ts`])),
  platform: "node",
  external: Object.keys(LIBRARIES).map((name) => new RegExp(`^${name}(/|$)`)),
  transform: { target: "node20.19" },
  // The chunks lie as deep in dist as the modules that find other files from their own address.
  output: { dir: "dist", chunkFileNames: "offload-cli/chunks/[name].js" },
});
