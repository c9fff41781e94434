// The tasks that Tez's split generator makes, on random tables with made-up blocks.
import { expect, test } from "vitest";
import { planned } from "../plan/planners/support.js";
import { askPeer } from "./peers.js";
import { comparable, seeds, textTable, withoutAmple } from "./tez-cases.js";

test("600 random cases give Tez's tasks: members, hosts and order", async () => {
  const cases = seeds(600).map((seed) => textTable(seed, seed % 3 === 0 ? "mapred" : "mapreduce"));
  const answers = await askPeer("tez", "Groups", cases);
  for (const [seed, { files, settings, api }] of cases.entries()) {
    const { splits } = await planned("tez", files, withoutAmple(settings), { api });
    const ours = splits.map(({ hosts, parts }) => ({ hosts, parts }));
    expect(comparable(ours, api), `seed ${seed}`).toEqual(comparable(answers[seed], api));
  }
  const having = (isSo) => answers.filter((tasks) => tasks.some(isSo)).length;
  expect(having(({ parts }) => parts.length > 1)).toBeGreaterThan(250);
  // Only a rack's group has several parts and several hosts.
  expect(having(({ parts, hosts }) => parts.length > 1 && hosts.length > 1)).toBeGreaterThan(50);
});
