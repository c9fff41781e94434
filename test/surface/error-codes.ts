import { readFileSync } from "node:fs";

/** The members of the ErrorCode type, which the type checker holds the source to. */
export const errorCodes = () =>
  Array.from(readFileSync("src/support/error-codes.ts", "utf8").matchAll(/"(\w+)"/g), (match) => match[1]);
