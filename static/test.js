// Runs the unit tests with Node's own runner, which needs TypeScript and shaders to be bundled first.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildSync } from "esbuild";

const outdir = mkdtempSync(join(tmpdir(), "earth-view-"));
buildSync({
  entryPoints: ["tests/*.test.js"],
  outdir,
  outExtension: { ".js": ".mjs" },
  bundle: true,
  format: "esm",
  platform: "node",
  mainFields: ["module", "main"],
  sourcemap: "inline",
  loader: { ".glsl": "text" },
  define: { DECODING_WORKER: '""' },
});
const files = readdirSync(outdir).map((name) => join(outdir, name));
const options = ["--enable-source-maps", "--test", ...process.argv.slice(2)];
process.exitCode = spawnSync(process.execPath, [...options, ...files], { stdio: "inherit" }).status ?? 1;
rmSync(outdir, { recursive: true });
