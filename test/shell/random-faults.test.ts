import { test } from "vitest";
import { Configuration } from "../../src/config/configuration.js";
import { runRandomFaults } from "./support/random-faults.js";

test(
  "random lines on the local disk lose nothing, whatever strikes them",
  () => runRandomFaults(new Configuration()),
  300_000,
);
