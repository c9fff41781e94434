import { expect } from "vitest";

/** For `toMatchObject`: an error with this code, whose message holds each of `parts`. */
export function failure(code: string, ...parts: (string | object)[]) {
  const lookaheads = parts.map((part) => `(?=.*${`${part}`.replace(/\W/g, "\\$&")})`);
  return { code, message: expect.stringMatching(new RegExp(`^${lookaheads.join("")}`, "s")) };
}
