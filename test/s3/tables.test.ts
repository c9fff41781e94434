import { readdirSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { planSplits } from "../../src/plan/plan-splits.js";
import { ourPartitions } from "../engines/tables/scans.js";
import { bucketOf, s3Conf, settingsFor } from "./support/bucket.js";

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

test.each(["delta-vectors", "delta-sidecars", "delta-parts"])(
  "the log of %s, with its checkpoints, gives Spark's partitions",
  async (name) => {
    const recorded = gunzipSync(readFileSync(`test/fixtures/table-logs/${name}.json.gz`)).toString();
    const { files, scans } = JSON.parse(recorded);
    const objects = files.map(({ path, base64 = "" }) => [`t/${path}`, Buffer.from(base64, "base64")]);
    const root = `s3a://${await bucketOf(Object.fromEntries(objects))}/t`;
    // The commits' times are now those of the upload.
    const timeless = scans.filter(({ settings }) => settings?.timestampAsOf === undefined).slice(0, 8);
    expect(timeless).toHaveLength(8);
    for (const { partitions, where, settings } of timeless) {
      const ours = await ourPartitions({ paths: [root], where, settings: { ...settings, ...settingsFor() } });
      expect(ours).toEqual(JSON.parse(JSON.stringify(partitions).replaceAll("file:/warehouse/table", root)));
    }
  },
);
