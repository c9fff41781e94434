import fs from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import type { Configuration } from "../../../src/config/configuration.js";
import { createLocalFileSystem } from "../../../src/fs/local/local-file-system.js";
import { Path } from "../../../src/core/fs/path.js";
import { currentUser } from "../../../src/fs/qualify.js";
import { scratch } from "../../support/cli.js";
import { shell } from "../../support/shell.js";
import { DIRECTORY, isWithin, LINK, localGround, type Ground, type Tree } from "./ground.js";
import { Dice, randomLine, VERBS, type Line, type World } from "./random-lines.js";
import type { OnStep, Relay } from "./relay.js";
import { arrivalsOf, faultsOf, type Outcome } from "./verdict.js";

const LINES = Number(process.env.SHELL_FAULT_LINES ?? 500);
const SEED = Number(process.env.SHELL_FAULT_SEED ?? 1);
const LINES_PER_WORLD = 6;
const FAULTS = [
  "signal",
  "second writer",
  "replaced source",
  "new source",
  "cut",
  "cut and second writer",
  "cut removal and newcomer",
] as const;
const REMOVAL_REPLY = /^reply to (DELETE|PUT .*op=RENAME)/;
type Fault = (typeof FAULTS)[number];

export interface Remote {
  readonly ground: Ground;
  readonly relay: Relay;
  /** Spellings of the store's root, without the last slash. */
  readonly roots: readonly string[];
}

/**
 * Runs random lines, until a fault has struck at a random step of 500. After each, every byte that was not asked to
 * go must be under a name that the user knows, and status 0 must mean that all was done. A step is a call to the
 * local disk, a piece of a copy, a request or a reply. Every path and link lies in a directory made for the test.
 */
export async function runRandomFaults(conf: Configuration, remote?: Remote): Promise<void> {
  const top = scratch();
  vi.stubEnv("HOME", join(top, "home"));
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(homedir()).toBe(join(top, "home"));
  conf.set("fs.trash.interval", 60);
  const steps = remote?.relay ?? { onStep: (async () => false) as OnStep };
  stepAtLocalCalls(conf, steps);

  const struck = new Map<string, number>();
  const lastSteps = new Map<string, number>();
  const faultKinds = remote ? FAULTS : FAULTS.slice(0, 4);
  let [lines, successes] = [0, 0];
  for (let number = 0; lines < LINES; number++) {
    const dice = new Dice(SEED * 1_000_003 + number);
    const root = remote && dice.pick(remote.roots);
    const isLocal = (path: string) => isWithin(path, top);
    const world: World = {
      local: join(top, `local-${number}`),
      remote: remote ? `/faults-${number}` : join(top, `other-${number}`),
      urlOf: (path) => (isLocal(path) ? `file://${path}` : root + path),
    };
    const groundOf = (path: string) => (isLocal(path) ? localGround : remote!.ground);
    const trashOf = (path: string) =>
      `${isLocal(path) ? homedir() : `/user/${currentUser()}`}/.Trash/Current${path}`;
    const scan = async (): Promise<Tree> => {
      const directories = [world.local, world.remote].flatMap((path) => [path, trashOf(path)]);
      const trees = await Promise.all(directories.map((path) => groundOf(path).scan(path)));
      return new Map(trees.flatMap((tree) => [...tree]).sort(([a], [b]) => (a < b ? -1 : 1)));
    };
    for (const directory of [world.local, world.remote]) await plant(dice, groundOf(directory), directory);

    let before = await scan();
    for (let turn = 0; turn < LINES_PER_WORLD; turn++) {
      const line = randomLine(dice, before, world);
      const choices = faultKinds.map((fault) => ({
        fault,
        victim: victimOf(dice, fault, line, before, world),
      }));
      const intrusions = choices.filter(({ victim }) => victim);
      const breaks = choices.filter(({ fault }) => fault === "signal" || fault === "cut");
      const { fault, victim } = dice.pick([...breaks, ...intrusions, ...intrusions]);
      const content = dice.content();
      const controller = new AbortController();
      const log: string[] = [];
      // The verb's last whole run tells about how many steps there are to draw from.
      const kind = `${line.verb} ${fault.startsWith("cut")}`;
      const drawn = dice.below(lastSteps.get(kind) || 4);
      let count = 0;
      let [isSpent, hasStruck, intruded] = [false, false, undefined as Outcome["intruded"]];
      let intrusion: Promise<unknown> = Promise.resolve();
      const intrude = async (path: string) => {
        const ground = groundOf(path);
        // It must not make a directory, which would change what the line means.
        if ((await ground.scan(dirname(path))).get(dirname(path)) !== DIRECTORY) return;
        if (!(await ground.write(path, content, fault === "replaced source"))) return;
        intruded = { path, content, isLate: fault === "cut removal and newcomer" };
        hasStruck = true;
      };
      steps.onStep = async (step, canBeCut) => {
        await intrusion;
        log.push(step);
        if (fault.startsWith("cut") && !canBeCut) return false;
        const isDrawn = count++ >= drawn;
        if (isSpent || !(fault === "cut removal and newcomer" ? REMOVAL_REPLY.test(step) : isDrawn))
          return false;
        isSpent = true;
        log.push(`>>> ${fault} ${victim ?? ""}`);
        hasStruck = fault === "signal" || fault.startsWith("cut");
        if (fault === "signal") controller.abort();
        if (victim) await (intrusion = intrude(victim));
        return fault.startsWith("cut");
      };

      const { status, stderr } = await shell(line.args, conf, { signal: controller.signal }).catch(
        (error) => {
          if (!controller.signal.aborted) throw error;
          return { status: 130, stderr: "" };
        },
      );
      steps.onStep = async () => false;
      await Promise.all([intrusion, remote?.relay.settled()]);
      const after = await scan();
      const faults = faultsOf({
        line,
        local: world.local,
        before,
        intruded,
        after,
        succeeded: status === 0,
        stderr,
      });
      const story = [`world ${number}: ${line.args.join(" ")}`, ...log, `status ${status}`, stderr].join(
        "\n",
      );
      expect(faults, story).toEqual([]);
      before = after;
      if (status === 0) lastSteps.set(kind, count);
      if (!hasStruck) continue;
      lines++;
      if (status === 0) successes++;
      for (const kind of [line.verb, fault]) struck.set(kind, (struck.get(kind) ?? 0) + 1);
    }
  }
  expect([...struck.keys()].sort()).toEqual([...VERBS, ...faultKinds].sort());
  expect(successes).toBeGreaterThan(LINES / 10);
}

async function plant(dice: Dice, ground: Ground, top: string): Promise<void> {
  const directories = [top, `${top}/dir`, `${top}/dir/${dice.name()}.d`, `${top}/${dice.name()}.d`];
  const files = [...directories, top, directories[1]].map((directory) => join(directory, dice.name()));
  await Promise.all(
    [...new Set(files)].map((path) => ground.write(path, dice.oneIn(10) ? "" : dice.content(), false)),
  );
  if (ground !== localGround) return;
  [dice.pick(files), dice.pick(directories.slice(1)), `${top}/nothing`].forEach((target, index) => {
    if (dice.oneIn(2)) fs.symlinkSync(target, join(dice.pick(directories), `link${index}`));
  });
}

/** The path that another client is to write. */
function victimOf(dice: Dice, fault: Fault, line: Line, tree: Tree, { local }: World): string | undefined {
  const isFile = (content?: string) =>
    content !== undefined && content !== DIRECTORY && !content.startsWith(LINK);
  const sources = [...tree.keys()].filter((path) =>
    line.operands.some((operand) => isWithin(path, operand.path)),
  );
  switch (fault) {
    case "second writer":
    case "cut and second writer":
      return dice.pick(arrivalsOf(line, tree, local).filter(({ content }) => isFile(content)))?.to;
    case "replaced source":
      return dice.pick(sources.filter((path) => isFile(tree.get(path))));
    case "new source":
      return dice.pick(sources.filter((path) => tree.get(path) === DIRECTORY).map((path) => `${path}/new`));
    case "cut removal and newcomer":
      return /^(rmr?|mv)$/.test(line.verb) && sources.length === 1 && isFile(tree.get(sources[0]))
        ? sources[0]
        : undefined;
  }
}

/** Makes a step of each call to the local disk, and of each piece that is read from it. */
function stepAtLocalCalls(conf: Configuration, steps: { onStep: OnStep }): void {
  const store = Object.getPrototypeOf(createLocalFileSystem(new Path("file:/"), conf));
  const original = Object.fromEntries(Object.getOwnPropertyNames(store).map((name) => [name, store[name]]));
  onTestFinished(() => void Object.assign(store, original));
  for (const name of ["statusAsIs", "create", "mkdirs", "rename", "delete", "setAttributes"]) {
    store[name] = async function (...args: unknown[]) {
      await steps.onStep(`${name} ${args[0]}`, false);
      return original[name].apply(this, args);
    };
  }
  store.read = async function* (...args: unknown[]) {
    await steps.onStep(`open ${args[0]}`, false);
    for await (const chunk of original.read.apply(this, args)) {
      yield chunk;
      await steps.onStep(`read ${args[0]}`, false);
    }
  };
}
