import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Configuration, planSplits, readSplits, writeSplits } from "../../src/index.js";
import { scratch } from "../support/cli.js";
import { useSmallSegments } from "../support/segments.js";

const VECTORS = "test/fixtures/vectors";

describe.each(readdirSync(VECTORS))("%s", (name) => {
  const recorded = (file) => `${VECTORS}/${name}/${file}`;
  const plan = (engine, threads = 1) => {
    const conf = new Configuration().set("splitwright.threads", threads);
    for (const [key, value] of Object.entries(JSON.parse(readFileSync(recorded("settings.json"), "utf8")))) {
      conf.set(key, value);
    }
    return planSplits({ conf, engine, inventory: recorded("inventory.jsonl") });
  };

  test.each([
    ["wasm", Infinity, 1],
    ["ts", Infinity, 1],
    ["wasm", 2, 1],
    ["ts", 2, 1],
    ["wasm", 3, 3],
  ])(
    "%s writes Hadoop's two files, in segments of %d files and on %i threads",
    async (engine, files, threads) => {
      if (files < Infinity) useSmallSegments(files);
      const directory = scratch();
      await writeSplits(await plan(engine, threads), directory);
      expect(readdirSync(directory).sort()).toEqual(["job.split", "job.splitmetainfo"]);
      for (const file of readdirSync(directory)) {
        expect(readFileSync(`${directory}/${file}`)).toEqual(readFileSync(recorded(file)));
      }
    },
  );

  test("iterating gives the splits in Hadoop's files", async () => {
    const planned = [...(await plan("wasm"))].map((split) => ({ ...split, cachedHosts: [] }));
    expect(planned).toEqual([...(await readSplits(recorded("")))].map(({ split }) => split));
  });
});
