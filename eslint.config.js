import { dirname, join, resolve, sep } from "node:path";
import js from "@eslint/js";
import globals from "globals";
import tseslint from "typescript-eslint";

/** The folders of src/ and of src/core/, lowest first. Each may import only from those before it. */
const layers = [
  "support",
  "compression",
  "config",
  "security",
  "remote",
  "kernel",
  "machine",
  "inventory",
  "fs",
  "records",
  "shell",
  "units",
  "tables",
  "plan",
  "advice",
  "bench",
  "task",
  "runner",
  "job",
  "cli",
];

/** Only kernel/ and inventory/ may see how and where columns are stored. */
const layout =
  "Only src/core/kernel and src/inventory see columns and their addresses; see docs/architecture.md.";
const layoutImports = {
  regex: "[/]kernel[/](arena|binding|columns|layouts|rows|row-writer|baseline[/](?!wire).*)\\.js$",
  message: layout,
};
const layoutUses = [
  "MemberExpression[property.name='columns'][object.name=/^(stretch|space|writer)$/]",
  "MemberExpression[property.name=/^(arena|fileLength|filePrefix|fileNames|blockCount|blockList|replicas)$/][object.property.name='columns']",
  "MemberExpression[property.name=/^(arena|fileLength|filePrefix|fileNames|blockCount|blockList|replicas)$/][object.name='columns']",
  "ImportSpecifier[imported.name=/^(kernelOn|baseline)$/]",
].map((selector) => ({ selector, message: layout }));

const oneWayImports = layers.map((layer, index) => {
  const upward = `^(\\.\\.[/])+(core[/])?(${layers.slice(index + 1).join("|")})[/]`;
  const message = `src/${layer} may import only from lower layers; see docs/architecture.md.`;
  const seesLayout = index <= layers.indexOf("inventory");
  return {
    files: [`src/${layer}/**`, `src/core/${layer}/**`],
    rules: {
      "no-restricted-imports": [
        "error",
        { patterns: [{ regex: upward, message }, ...(seesLayout ? [] : [layoutImports])] },
      ],
      "no-restricted-syntax": [
        "error",
        { selector: `ImportExpression[source.value=/${upward.replaceAll("[/]", "\\x2f")}/]`, message },
        ...(seesLayout ? [] : layoutUses),
      ],
    },
  };
});

const CORE = join(import.meta.dirname, "src", "core", sep);
/** What the core may import besides its own files: the two engines as they are built, and their loader. */
const CORE_PACKAGES = ["#compiled-kernel", "#baseline", "@assemblyscript/loader"];
const outsideCore =
  "src/core runs without Node, and imports nothing outside itself; see docs/architecture.md.";

const staysInCore = {
  create: (context) => ({
    "ImportDeclaration, ImportExpression, ExportAllDeclaration, ExportNamedDeclaration[source]"({ source }) {
      const name = String(source.value);
      const isOwn = name.startsWith(".") && resolve(dirname(context.filename), name).startsWith(CORE);
      if (!isOwn && !CORE_PACKAGES.includes(name)) context.report({ node: source, message: outsideCore });
    },
  }),
};

const nodeGlobals = Object.keys(globals.node).filter((name) => !(name in globals["shared-node-browser"]));

export default tseslint.config(
  { ignores: ["dist", ".cache", "test/hadoop/target", "test/fixtures"] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_", ignoreRestSiblings: true }],
    },
  },
  {
    files: ["src/**", "assembly/**"],
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  // AssemblyScript has integers of 64 bits.
  { files: ["assembly/**"], rules: { "no-loss-of-precision": "off" } },
  // These globals are set from outside the module.
  { files: ["assembly/columns.ts"], rules: { "prefer-const": "off" } },
  ...oneWayImports,
  {
    files: ["src/core/**"],
    plugins: { core: { rules: { "stays-inside": staysInCore } } },
    rules: {
      "core/stays-inside": "error",
      "no-restricted-globals": ["error", ...nodeGlobals.map((name) => ({ name, message: outsideCore }))],
    },
  },
);
