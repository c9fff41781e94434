import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { planSplits } from "../../src/plan/plan-splits.js";
import { bucketOf, s3Conf } from "./support/bucket.js";

const METADATA = "examples/events/metadata";

test.each([{}, { where: "country = 'DE'" }, { recursive: true }])(
  "an Iceberg table is planned from its log, with %o",
  async (options) => {
    const objects = readdirSync(METADATA).map((name) => [
      `t/metadata/${name}`,
      readFileSync(`${METADATA}/${name}`),
    ]);
    const bucket = await bucketOf({ ...Object.fromEntries(objects), "t/data/dead.parquet": "x" });
    const text = async (paths: string) =>
      JSON.stringify([...(await planSplits({ ...options, paths, conf: s3Conf() }))]);
    const local = await text("examples/events");
    expect(local).toContain("/data/ts_day=");
    expect(await text(`s3a://${bucket}/t`)).toBe(
      local.replace(/file:[^"]*\/examples\/events/g, `s3a://${bucket}/t`),
    );
  },
);
