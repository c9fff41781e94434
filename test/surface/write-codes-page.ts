import { writeFileSync } from "node:fs";
import { CODES_PAGE, codesPage } from "./codes-page.js";

writeFileSync(CODES_PAGE, await codesPage());
