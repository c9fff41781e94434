import type { Configuration } from "../../src/config/configuration.js";
import { runFileShell } from "../../src/shell/file-shell.js";
import type { Observer } from "../../src/core/support/observer.js";

/** Runs a line of the file shell in this process. Standard output comes as Latin-1, so that any byte survives. */
export async function shell(
  args: string[],
  conf: Configuration,
  options: Observer & { input?: AsyncIterable<Uint8Array>; isTerminal?: boolean; answer?: boolean } = {},
) {
  const output: Buffer[] = [];
  let stderr = "";
  const streams = {
    input: () => options.input!,
    write: async (data: string | Uint8Array) => void output.push(Buffer.from(data)),
    note: (line: string) => void (stderr += `${line}\n`),
    confirm: async () => options.answer ?? false,
    isTerminal: options.isTerminal ?? false,
  };
  const status = await runFileShell(args, conf, streams, options);
  return { status, stdout: Buffer.concat(output).toString("latin1"), stderr };
}
