import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe } from "vitest";
import { packageFile } from "../../src/support/package-file.js";
import { IMAGE_KINDS, testSavedImages } from "../inventory/image/saved-images.js";
import { OIV, runJava } from "./support/java.js";

// With SPLITWRIGHT_RECORD=1, this also renews the fixtures of the Node-only suite.

const USUAL_RELEASE = "3.4.2";

describe.for(Object.keys(IMAGE_KINDS))("Hadoop %s", (release) => {
  let directory: string;

  beforeAll(async () => {
    directory = fs.mkdtempSync(join(tmpdir(), "splitwright-images-"));
    const options = {
      release: release === USUAL_RELEASE ? undefined : release,
      env: { HADOOP_USER_NAME: "hdfs" },
    };
    await runJava("splitwright.Images", [directory, ...IMAGE_KINDS[release]], options);
    if (IMAGE_KINDS[release].includes("plain")) {
      await runJava(
        OIV,
        ["-p", "XML", "-i", `${directory}/plain.fsimage`, "-o", `${directory}/plain.xml`],
        options,
      );
    }
    fs.rmSync(join(directory, "data"), { recursive: true });
    if (!process.env.SPLITWRIGHT_RECORD) return;
    fs.cpSync(directory, packageFile(`test/fixtures/images/${release}`), { recursive: true });
  }, 600_000);

  afterAll(() => fs.rmSync(directory, { recursive: true }));

  testSavedImages(release, () => directory);
});
