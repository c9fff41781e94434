import { SplitwrightError } from "../support/errors.js";
import { formatBytes } from "../support/format.js";

/** A call of the compiled kernel, as another thread needs it. */
export interface SharedCall {
  readonly kernel: WebAssembly.Module;
  readonly memory: WebAssembly.Memory;
  /** The kernel's globals that are set first. */
  readonly globals: Readonly<Record<string, number>>;
  readonly name: string;
  readonly args: readonly number[];
}

/** One call of the kernel. Any thread can make it if its columns lie in a WebAssembly memory. */
export interface Call {
  run(): number;
  readonly shared?: SharedCall;
  /** The same for all calls on one inventory. */
  readonly subject: object;
}

/** What the core cannot have or know by itself. */
export interface Machine {
  /** The memory that the process holds, and the most that it should. */
  memory(): { readonly used: number; readonly limit: number };
  /** As `target.set(source, at)`. */
  copy(target: Uint8Array, at: number, source: Uint8Array): void;
  /** Where these bytes next stand in `text`, from `from` on; -1 if nowhere. */
  search(text: Uint8Array, wanted: Uint8Array, from: number): number;
  fromBase64(text: string): Uint8Array<ArrayBuffer>;
  /** Compiles an RE2 expression that has to match a whole name. Its library is too large for the core to hold. */
  compileExpression?(source: string): (name: string) => boolean;
  /** Starts the threads that `runAll` is going to want. */
  prepare(threads: number): void;
  /** Makes calls that write to different places, on up to so many threads, and returns their results. */
  runAll(calls: readonly Call[], threads: number): ArrayLike<number>;
}

/** One thread, and no known limit to memory, until the Node shell hands over something better. */
export let machine: Machine = {
  memory: () => ({ used: 0, limit: Infinity }),
  copy: (target, at, source) => target.set(source, at),
  search: (text, wanted, from) => {
    for (let at = from; (at = text.indexOf(wanted[0], at)) >= 0; at++) {
      let same = 1;
      while (same < wanted.length && text[at + same] === wanted[same]) same++;
      if (same === wanted.length) return at;
    }
    return -1;
  },
  fromBase64: (text) => Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0)),
  prepare: () => {},
  runAll: (calls) => calls.map((call) => call.run()),
};

export function useMachine(better: Machine): void {
  machine = better;
}

const CHECK_EVERY_BYTES = 16 * 2 ** 20;
let uncheckedBytes = 0;

/** Refuses work that would take `extraBytes` more than the process holds now, if the machine lacks them. */
export function requireMemory(extraBytes: number): void {
  if (extraBytes < CHECK_EVERY_BYTES) return;
  const { used, limit } = machine.memory();
  if (used + extraBytes > limit)
    throw outOfMemory(used + extraBytes, `at most ${formatBytes(limit)} can be used here`);
}

/** As `requireMemory`, for memory that is taken a little at a time. */
export function countMemory(bytes: number): void {
  uncheckedBytes += bytes;
  if (uncheckedBytes < CHECK_EVERY_BYTES) return;
  const extraBytes = uncheckedBytes;
  uncheckedBytes = 0;
  requireMemory(extraBytes);
}

export function outOfMemory(needed: number, cause: string): SplitwrightError {
  return new SplitwrightError(
    "OUT_OF_MEMORY",
    `the listing and its plan need at least ${formatBytes(needed)} of memory, and ${cause}.`,
    { cure: "Plan fewer paths at a time, or choose larger splits." },
  );
}
