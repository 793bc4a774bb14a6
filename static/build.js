// Bundles the page, and writes the borders of left-hand traffic for the server.
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { borders } from "@rapideditor/country-coder";
import { build } from "esbuild";

const licence = (path) => readFileSync(`node_modules/${path}`, "utf8");

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
copyFileSync("src/index.html", "dist/index.html");
await build({
  entryPoints: ["src/earth-view.ts", "src/page.ts"],
  outdir: "dist",
  bundle: true,
  format: "esm",
  minify: true,
  external: ["./earth-view.js"],
  loader: { ".glsl": "text", ".css": "text" },
});
for (const name of ["three", "three-mesh-bvh"])
  writeFileSync(`dist/${name}.LICENSE.txt`, licence(`${name}/LICENSE`));

const geometries = borders.features
  .filter((feature) => feature.geometry && feature.properties.driveSide === "left")
  .map((feature) => feature.geometry);
writeFileSync(
  "../terrain/roads/left_hand_traffic.json",
  JSON.stringify({
    type: "GeometryCollection",
    licence: licence("@rapideditor/country-coder/LICENSE.md"),
    geometries,
  }),
);
