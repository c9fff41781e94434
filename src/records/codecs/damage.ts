import { SplitwrightError } from "../../support/errors.js";
import type { InputFile } from "../split-data.js";

export const CUT_SHORT = "it is cut short";

export function damaged(file: InputFile, codec: string, cause: string): SplitwrightError {
  return new SplitwrightError("DAMAGED_INPUT", `cannot read ${file.path} as ${codec} data: ${cause}.`, {
    cure: "Copy or write the file again, or rename it if its suffix is wrong.",
  });
}
