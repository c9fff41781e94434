import { writeFileSync } from "node:fs";
import { beforeAll } from "vitest";
import { packageFile } from "../../src/support/package-file.js";
import { testRecordings } from "../inventory/listings/recordings.js";
import { recordListings } from "./support/listings.js";

// With SPLITWRIGHT_RECORD=1, this also renews the fixtures of the Node-only suite.

let recordings: Record<string, string>;

beforeAll(async () => {
  recordings = await recordListings();
  if (!process.env.SPLITWRIGHT_RECORD) return;
  for (const [name, text] of Object.entries(recordings)) {
    writeFileSync(packageFile(`test/fixtures/listings/hdfs-3.4/${name}`), text);
  }
});

testRecordings((name) => recordings[name]);
