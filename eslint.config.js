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
  "inventory",
  "fs",
  "records",
  "shell",
  "units",
  "plan",
  "advice",
  "task",
  "runner",
  "job",
  "cli",
];

const oneWayImports = layers.slice(0, -1).map((layer, index) => {
  const upward = `^(\\.\\.[/])+(${layers.slice(index + 1).join("|")})[/]`;
  const message = `src/${layer} may import only from lower layers; see docs/architecture.md.`;
  return {
    files: [`src/${layer}/**`],
    rules: {
      "no-restricted-imports": ["error", { patterns: [{ regex: upward, message }] }],
      "no-restricted-syntax": [
        "error",
        { selector: `ImportExpression[source.value=/${upward.replaceAll("[/]", "\\x2f")}/]`, message },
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
