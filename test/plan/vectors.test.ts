import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Configuration, planSplits, readSplits, writeSplits } from "../../src/index.js";
import { scratch } from "../support/cli.js";

const VECTORS = "test/fixtures/vectors";

describe.each(readdirSync(VECTORS))("%s", (name) => {
  const recorded = (file) => `${VECTORS}/${name}/${file}`;
  const plan = (engine) => {
    const conf = new Configuration();
    for (const [key, value] of Object.entries(JSON.parse(readFileSync(recorded("settings.json"), "utf8")))) {
      conf.set(key, value);
    }
    return planSplits({ conf, engine, inventory: recorded("inventory.jsonl") });
  };

  test.each(["wasm", "ts"])("%s writes Hadoop's two files", async (engine) => {
    const directory = scratch();
    await writeSplits(await plan(engine), directory);
    expect(readdirSync(directory).sort()).toEqual(["job.split", "job.splitmetainfo"]);
    for (const file of readdirSync(directory)) {
      expect(readFileSync(`${directory}/${file}`)).toEqual(readFileSync(recorded(file)));
    }
  });

  test("iterating gives the splits in Hadoop's files", async () => {
    const planned = [...(await plan("wasm"))].map((split) => ({ ...split, cachedHosts: [] }));
    expect(planned).toEqual([...(await readSplits(recorded("")))].map(({ split }) => split));
  });
});
