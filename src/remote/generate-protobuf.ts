// A step of the build: generate-protobuf MODULE... has pbjs write the code for the messages and RPC methods that those
// modules export.

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { build } from "esbuild";
import pbjs from "protobufjs-cli/pbjs.js";
import { GENERATED_FILE, signatureOf, type Fields } from "./proto-schema.js";

const FLAGS = "--target static-module --wrap commonjs --root splitwright --keep-case";
const UNUSED = ["create", "verify", "convert", "typeurl", "service", "comments", "beautify"];

const names = new Map<string, string>();
const declarations = ['syntax = "proto2";'];

/** Declares a message after its parts, and gives its name. */
function declare(fields: Fields): string {
  const known = names.get(signatureOf(fields));
  if (known !== undefined) return known;
  const lines = Object.entries(fields).map(
    ([name, [number, type, rule = "optional"]]) =>
      `${rule} ${typeof type === "string" ? type : declare(type.fields)} ${name} = ${number};`,
  );
  const name = `Message${names.size}`;
  names.set(signatureOf(fields), name);
  declarations.push(`message ${name} { ${lines.join(" ")} }`);
  return name;
}

for (const module of process.argv.slice(2)) {
  for (const exported of Object.values<Record<string, { fields: Fields }>>(
    await import(pathToFileURL(module).href),
  )) {
    for (const part of [exported, exported.argument, exported.result])
      if (part?.fields) declare(part.fields as Fields);
  }
}

const directory = mkdtempSync(join(tmpdir(), "splitwright-proto-"));
try {
  const schema = join(directory, "hadoop.proto");
  writeFileSync(schema, declarations.join("\n"));
  const code = await promisify(pbjs.main)([
    ...FLAGS.split(" "),
    ...UNUSED.map((part) => `--no-${part}`),
    schema,
  ]);
  const entries = Array.from(
    names,
    ([signature, name]) => `${JSON.stringify(signature)}: module.exports.${name},\n`,
  );
  await build({
    stdin: { contents: `${code}\nmodule.exports.bySignature = {\n${entries.join("")}};\n`, resolveDir: "." },
    // With its runtime in one file, it loads in a third of the time.
    ...{ bundle: true, minify: true, platform: "node", outfile: GENERATED_FILE },
    // Numbers past 2^53 need not be exact, so this optional library stays out.
    alias: { long: "data:text/javascript,module.exports=null" },
    banner: { js: `/* Holds protobufjs.\n\n${readFileSync("node_modules/protobufjs/LICENSE", "utf8")}*/` },
  });
} finally {
  rmSync(directory, { recursive: true });
}
