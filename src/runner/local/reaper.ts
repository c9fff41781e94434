import { spawn, type ChildProcessByStdio } from "node:child_process";
import { once } from "node:events";
import type { Writable } from "node:stream";

/** Keeps the last line that it was sent, and acts when its input ends. */
const SCRIPT = `while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done
command -p rm -rf -- "$@" || { command -p sleep 1; command -p rm -rf -- "$@"; }`;

/**
 * A shell that outlives us just long enough to kill the workers and remove the job's local files. It learns of our
 * end from its input closing, so it works after `kill -9` too, and however busy the workers are.
 */
export class Reaper {
  private readonly groups = new Set<number>();
  private readonly shell: ChildProcessByStdio<Writable, null, null>;
  private readonly ended: Promise<unknown>;

  constructor(directories: readonly string[]) {
    this.shell = spawn("/bin/sh", ["-c", SCRIPT, "splitwright-reaper", ...directories], {
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    this.shell.stdin.on("error", () => {});
    this.ended = once(this.shell, "exit").catch(() => {});
  }

  watch(group: number): void {
    this.groups.add(group);
    this.update();
  }

  forget(group: number): void {
    this.groups.delete(group);
    this.update();
  }

  /** Resolves when the directories are gone. */
  async finish(): Promise<void> {
    this.shell.stdin.end();
    await this.ended;
  }

  private update(): void {
    this.shell.stdin.write(`${[...this.groups].join(" ")}\n`);
  }
}
