// Bundles the page and declares its types.
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const licence = (path) => readFileSync(`node_modules/${path}`, "utf8");

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
copyFileSync("src/page/index.html", "dist/index.html");
const decoder = await build({
  entryPoints: ["src/tiles/decoding-worker.ts"],
  bundle: true,
  minify: true,
  write: false,
  // From its sources, of which only the few classes that are used are taken.
  alias: { three: "three/src/Three.Core.js" },
});
await build({
  define: { DECODING_WORKER: JSON.stringify(decoder.outputFiles[0].text) },
  entryPoints: { "earth-view": "src/earth-view.ts", page: "src/page/page.ts" },
  outdir: "dist",
  bundle: true,
  format: "esm",
  minify: true,
  // The page loads the module as any host does.
  plugins: [
    {
      name: "module",
      setup: (bundle) =>
        bundle.onResolve({ filter: /^\.\.\/earth-view$/ }, () => ({
          path: "./earth-view.js",
          external: true,
        })),
    },
  ],
  loader: { ".glsl": "text", ".css": "text" },
});
// Each is fetched when it is first needed. It has only the arithmetic of three.js, since two renderers' classes
// would not work together: the module hands it the few that it draws with.
const ARITHMETIC = `export * from "three/src/constants.js";
${["MathUtils", "Matrix4", "Quaternion", "Vector3"].map((name) => `export { ${name} } from "three/src/math/${name}.js";`).join("")}`;
await build({
  entryPoints: {
    navigation: "src/navigation/navigation.ts",
    players: "src/players/players.ts",
    race: "src/race/race.ts",
  },
  outdir: "dist",
  bundle: true,
  format: "esm",
  minify: true,
  plugins: [
    {
      name: "arithmetic",
      setup(bundle) {
        bundle.onResolve({ filter: /^three$/ }, () => ({ path: "three", namespace: "arithmetic" }));
        bundle.onLoad({ filter: /^/, namespace: "arithmetic" }, () => ({
          contents: ARITHMETIC,
          resolveDir: ".",
        }));
      },
    },
  ],
  loader: { ".glsl": "text", ".css": "text" },
});
// These hold only types, so joined they are the module's declarations, in one file that needs no other.
const types = ["openapi/published.d.ts", "src/api/wire.ts", "src/api/view.ts"].map((path) =>
  readFileSync(path, "utf8").replace(/^import [^;]*;\n/gm, ""),
);
writeFileSync("dist/earth-view.d.ts", types.join("\n"));
for (const name of ["suncalc", "three", "three-mesh-bvh"])
  writeFileSync(`dist/${name}.LICENSE.txt`, licence(`${name}/LICENSE`));
