import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** Finds a file that ships with the package, whether the caller runs from src/, dist/ or a bundle. */
export function packageFile(relativePath: string): string {
  return join(dirname(createRequire(import.meta.url).resolve("splitwright/package.json")), relativePath);
}

export function packageVersion(): string {
  return (JSON.parse(readFileSync(packageFile("package.json"), "utf8")) as { version: string }).version;
}
