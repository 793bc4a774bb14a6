// Turns the service's OpenAPI document into the page's types. It needs a Python that has earth-view.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import openapiTS, { astToString } from "openapi-typescript";

const DESCRIBE = `from earth_view import Earth, create_app
with Earth.open("practice", offline=True) as earth:
    print(create_app(earth).test_client().get("/api/openapi.json").text)`;

const file = (path) => new URL(path, import.meta.url);
const read = (path) => readFileSync(file(path), "utf8");
const typesOf = async (document) => astToString(await openapiTS(document, { arrayLength: true }));

const described = execFileSync("python", ["-c", DESCRIBE], { cwd: file("../..") });
// An array of a fixed length becomes a tuple. One that is only bounded would become a union of all its lengths,
// and one that lists its entries a tuple of tuples.
const document = JSON.parse(described, (_, value) =>
  value?.minItems === value?.maxItems && !value?.prefixItems
    ? value
    : { ...value, minItems: undefined, maxItems: undefined },
);
writeFileSync(file("schema.d.ts"), await typesOf(document));

// A wheel is built where the service cannot run, so the few schemas that embedders see are kept in git.
const { schemas } = document.components;
const named = (text, pattern) => [...text.matchAll(pattern)].map(([, name]) => name);
const names = new Set(named(read("../src/api/wire.ts"), /Schemas\["(\w+)"\]/g));
for (const name of names)
  for (const part of named(JSON.stringify(schemas[name]), /schemas\/(\w+)/g)) names.add(part);
const components = { schemas: Object.fromEntries([...names].sort().map((name) => [name, schemas[name]])) };
const [declared] = (await typesOf({ ...document, paths: {}, components })).match(
  /interface components .*?^}\n/ms,
);
const published = `// Generated from the service's OpenAPI document.\n${declared.replace(/^ *\/\*\*.*?\*\/\n/gms, "")}`;
if (published !== read("published.d.ts")) {
  writeFileSync(file("published.d.ts"), published);
  console.error("The embedders' types have changed. Commit static/openapi/published.d.ts, which is renewed.");
  process.exitCode = 1;
}
