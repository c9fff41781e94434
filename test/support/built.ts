import { packageFile } from "../../src/support/package-file.js";

export const CLI = packageFile("dist/splitwright.cjs");
