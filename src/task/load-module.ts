import { pathToFileURL } from "node:url";
import { types } from "node:util";
import { SplitwrightError } from "../core/support/errors.js";
import { BUILT_IN_SERIALIZERS } from "./serializers.js";
import type { AnyJobModule } from "./job-module.js";

type Exports = Record<string, unknown>;

let imports = 0;

/** Evaluates a bundle afresh, so that no state passes from one task to the next, and checks its exports. */
export async function loadJobModule(file: string): Promise<AnyJobModule> {
  const job = jobOfExports((await import(`${pathToFileURL(file).href}?${imports++}`)) as Exports);
  const problems = exportProblems(job);
  if (problems.length > 0) throw new SplitwrightError("BAD_MODULE", problems.join(" "));
  return job;
}

/** The job is the default export, an instance of it if it is a class, or else the named exports. */
export function jobOfExports(exports: Exports): AnyJobModule {
  const main = "map" in exports ? exports : (exports.default ?? exports);
  const isClass = typeof main === "function" && main.prototype !== undefined;
  return (isClass ? new (main as new () => unknown)() : main) as AnyJobModule;
}

/** One sentence, with its cure, for each export that is missing or of the wrong kind. */
export function exportProblems(job: AnyJobModule): string[] {
  const problems: string[] = [];
  const check = (name: keyof AnyJobModule, isRight: (value: unknown) => boolean, wanted: string): void => {
    if (job[name] !== undefined && !isRight(job[name]))
      problems.push(`The module's ${name} must be ${wanted}.`);
  };
  const isFunction = (value: unknown): boolean => typeof value === "function";
  const has = (value: unknown, method: string): boolean => isFunction((value as Exports | null)?.[method]);
  const codecNames = Object.keys(BUILT_IN_SERIALIZERS);

  if (!has(job, "map")) problems.push("The module exports no map function. Export map(key, value, context).");
  for (const name of ["setup", "combine", "reduce", "cleanup", "partition"] as const) {
    check(name, isFunction, "a function");
  }
  for (const name of ["setup", "map", "combine", "reduce", "cleanup"] as const) {
    // Calling a generator runs none of its body, so the job would succeed with no output.
    check(
      name,
      (value) => !types.isGeneratorFunction(value),
      "a function that calls context.write(key, value), and not a generator",
    );
  }
  check("combine", (value) => value?.constructor.name !== "AsyncFunction", "a function that is not async");
  for (const name of ["keyCodec", "valueCodec"] as const) {
    check(
      name,
      (value) => codecNames.includes(value as string) || (has(value, "encode") && has(value, "decode")),
      `one of ${codecNames.join(", ")}, or an object with encode and decode`,
    );
  }
  check("lines", (value) => value === "text" || value === "bytes", '"text" or "bytes"');
  check("inputFormat", (value) => has(value, "read"), "an object with a read function");
  check(
    "outputFormat",
    (value) => value === "text" || value === "null" || has(value, "open"),
    '"text", "null" or an object with an open function',
  );
  check("committer", (value) => typeof value === "object" && value !== null, "an object");
  return problems;
}
