import js from "@eslint/js";
import globals from "globals";
import tseslint from "typescript-eslint";

/** The folders of src/, lowest first. Each may import only from those before it. */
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
const layout = "Only src/kernel and src/inventory see columns and their addresses; see docs/architecture.md.";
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
  const upward = `^(\\.\\.[/])+(${layers.slice(index + 1).join("|")})[/]`;
  const message = `src/${layer} may import only from lower layers; see docs/architecture.md.`;
  const seesLayout = index <= layers.indexOf("inventory");
  return {
    files: [`src/${layer}/**`],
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
  ...oneWayImports,
);
