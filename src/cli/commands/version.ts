import type { Command } from "commander";
import { packageVersion } from "../../support/package-file.js";
import { addExamples } from "../options.js";
import { print } from "../terminal.js";

/** Tools read the first line, to choose the keys and flags that this release knows. */
const HADOOP_RELEASE = "3.4.2";

export function define(command: Command): void {
  command.action(() =>
    print(
      `Hadoop ${HADOOP_RELEASE}\n` +
        `This is splitwright ${packageVersion()}, which behaves as the client of that release, without a JVM.\n`,
    ),
  );
  addExamples(command, "splitwright version");
}
