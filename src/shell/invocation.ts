import type { Configuration } from "../config/configuration.js";
import type { Stores } from "../fs/stores.js";
import { codeOf, SplitwrightError } from "../core/support/errors.js";
import { printable } from "../core/support/format.js";
import type { Observer } from "../core/support/observer.js";
import { Operands, type Found, type Operand } from "./operands.js";

const BATCH_CHARACTERS = 64 * 1024;

/** The standard streams, as the shell needs them. */
export interface Streams {
  readonly input: () => AsyncIterable<Uint8Array>;
  readonly write: (data: string | Uint8Array) => Promise<void>;
  /** One line on standard error. */
  readonly note: (line: string) => void;
  readonly confirm: (question: string) => Promise<boolean>;
  /** Whether standard output is a terminal, which must not be sent a name's control characters. */
  readonly isTerminal: boolean;
}

/** One of the shell's commands, such as `-ls`. */
export interface Verb {
  /** What follows its name. */
  readonly usage: string;
  readonly summary: string;
  /** Without their dash. One that ends in "=" takes a value. */
  readonly flags: readonly string[];
  /** The fewest and the most words after the flags. */
  readonly words: readonly [number, number];
  /** A flag that is set whether it is given or not. */
  readonly implies?: string;
  /** What Hadoop tells the users of a deprecated verb to write. */
  readonly replacement?: string;
  /** For a verb that copies, moves or removes: it sees broken links, and an entry that cannot be listed is a failure. */
  readonly takesEveryEntry?: boolean;
  run(call: Invocation, words: readonly string[]): Promise<void>;
}

/** A command line that makes no sense. */
export function misuse(problem: string): SplitwrightError {
  return new SplitwrightError("BAD_OPTION", problem);
}

/** One run of a verb: its flags, its output, and whether anything has failed so far. */
export class Invocation {
  readonly operands: Operands;
  readonly signal?: AbortSignal;
  status = 0;
  private batch = "";

  constructor(
    private readonly name: string,
    verb: Verb,
    readonly flags: ReadonlyMap<string, string>,
    readonly conf: Configuration,
    stores: Stores,
    readonly streams: Streams,
    readonly observer: Observer,
  ) {
    this.signal = observer.signal;
    const onLeftOut = verb.takesEveryEntry ? (problem: SplitwrightError) => this.fail(problem) : undefined;
    this.operands = new Operands(conf, stores, this.signal, onLeftOut);
  }

  has(flag: string): boolean {
    return this.flags.has(flag);
  }

  /** Queues a line. Call `drain` now and then. */
  line(text: string, ending: string = "\n"): void {
    this.batch += `${this.streams.isTerminal ? printable(text) : text}${ending}`;
  }

  /** One line on standard error, even if a name in it has a line break. */
  note(text: string): void {
    this.streams.note(printable(text));
  }

  async drain(atLeast: number = BATCH_CHARACTERS): Promise<void> {
    this.signal?.throwIfAborted();
    if (this.batch.length < atLeast) return;
    const text = this.batch;
    this.batch = "";
    await this.streams.write(text);
  }

  /** As in Hadoop, what goes wrong with one path is reported, and the others are still tried. */
  async attempt<T>(work: () => Promise<T>): Promise<T | undefined> {
    this.signal?.throwIfAborted();
    try {
      return await work();
    } catch (error) {
      await this.drain(1);
      if (!(error instanceof SplitwrightError) || codeOf(error) === "BAD_OPTION") throw error;
      this.fail(error);
    }
  }

  async expand(words: readonly string[]): Promise<Operand[]> {
    const operands: Operand[][] = [];
    for (const word of words) operands.push((await this.attempt(() => this.operands.expand(word))) ?? []);
    return operands.flat();
  }

  /** Does `work` for all that the words match, in order. */
  async forEach(words: readonly string[], work: (operand: Operand) => Promise<void>): Promise<void> {
    for (const operand of await this.expand(words)) {
      await this.attempt(() => work(operand));
      await this.drain();
    }
  }

  /** Visits an operand and, under `-R`, all below it that `accepts` takes. */
  async descend(
    operand: Found,
    visit: (operand: Found) => Promise<void>,
    accepts: (entry: Found) => boolean = () => true,
  ): Promise<void> {
    await visit(operand);
    await this.drain();
    if (!this.has("R") || !operand.status.isDirectory) return;
    for (const entry of (await this.operands.entriesOf(operand)).filter(accepts)) {
      await this.attempt(() => this.descend(entry, visit, accepts));
    }
  }

  private fail({ message }: SplitwrightError): void {
    this.note(`${this.name}: ${message}`);
    this.status = 1;
  }
}
