import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { scratch } from "../support/cli.js";
import { askWithTicket, expectAllButKerberos, expectKerberos, userIn } from "./package-checks.js";
import { shell } from "./shell.js";

const REPOSITORY = process.cwd();
const { version, engines, devDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
/** The first release of each range in `engines`. */
const OLDEST_NODES: string[] = engines.node.match(/\d+\.\d+\.\d+/g);

const CONSUMER = {
  "package.json": '{ "name": "consumer", "private": true, "type": "module" }',
  "tsconfig.json": JSON.stringify({
    compilerOptions: {
      strict: true,
      module: "nodenext",
      target: "es2023",
      lib: ["es2023"],
      types: ["node"],
      outDir: "out",
      rootDir: ".",
    },
    include: ["*.ts"],
  }),
  // A store of the user's own may throw a code that we do not list.
  "own-error.ts":
    'import { SplitwrightError } from "splitwright";\nnew SplitwrightError("MY_CODE", "failed");\n',
};

/** The folder of one release's `node`. 20.19.0 comes from npm, since a mirror of conda-forge may lack it. */
async function nodeFolder(release: string): Promise<string> {
  const PREFIX = join(REPOSITORY, ".cache", `node-${release}`);
  const onNpm = `node-${process.platform}-${process.arch}`;
  const [folder, install] =
    release === "20.19.0"
      ? [`node_modules/${onNpm}/bin`, `npm install --ignore-scripts --prefix "$PREFIX" ${onNpm}@${release}`]
      : ["bin", `micromamba create -q -y -p "$PREFIX" --override-channels -c conda-forge nodejs=${release}`];
  if (!existsSync(join(PREFIX, folder, "node"))) await shell(REPOSITORY, install, { PREFIX });
  return join(PREFIX, folder);
}

describe("the tarball", () => {
  let root: string;
  let project: string;
  let TARBALL: string;

  beforeAll(async () => {
    root = mkdtempSync(join(tmpdir(), "splitwright-"));
    [project, TARBALL] = [join(root, "project"), join(root, `splitwright-${version}.tgz`)];
    mkdirSync(project);
    for (const [name, text] of Object.entries(CONSUMER)) writeFileSync(join(project, name), text);
    await shell(REPOSITORY, 'npm pack --silent --pack-destination "$TARGET"', { TARGET: root });
    await shell(project, 'npm install --ignore-scripts --engine-strict "$TARBALL"', { TARBALL });
  });
  afterAll(() => rmSync(root, { recursive: true }));

  test("needs no compiler, and carries the AWS SDK, whose newer releases leave Node 20 behind", () => {
    for (const compiler of ["assemblyscript", "typescript"])
      expect(existsSync(`${project}/node_modules/${compiler}`)).toBe(false);
    for (const scope of ["@aws-sdk", "@smithy"]) {
      expect(existsSync(`${project}/node_modules/splitwright/node_modules/${scope}/core`)).toBe(true);
      expect(existsSync(`${project}/node_modules/${scope}`)).toBe(false);
    }
  });

  test.each(OLDEST_NODES)("works on Node %s", async (release) => {
    const user = userIn(project, await nodeFolder(release));
    expect(await user.run("node --version")).toBe(`v${release}\n`);
    await expectAllButKerberos(user);
    await expectKerberos(user);
  });

  test("serves a TypeScript consumer, which compiles and runs", async () => {
    const tools = ["typescript", "@types/node"].map((name) => `"${name}@${devDependencies[name]}"`).join(" ");
    await shell(
      project,
      `npm install --ignore-scripts --save-dev ${tools}; cp node_modules/splitwright/examples/*.ts .; npx --no tsc`,
    );
    expect(await shell(project, "cp wordcount.ts out; node out/library.js")).toMatch(/^be\t2$/m);
    expect(await shell(project, "node out/embedded-scheduler.js")).toMatch(/^\d+ tasks; the busiest host/);
    // A page's project has no types of Node's.
    const compilerOptions = {
      noEmit: true,
      strict: true,
      module: "nodenext",
      lib: ["es2023", "dom"],
      types: [],
    };
    const PAGE = JSON.stringify({ compilerOptions, files: ["embedded-scheduler.ts"] });
    await shell(project, 'echo "$PAGE" > page.json; npx --no -- tsc --project page.json', { PAGE });
  });

  test("does all but Kerberos with --omit=optional, and says what Kerberos lacks", async () => {
    const user = userIn(scratch(CONSUMER));
    await user.run('npm install --omit=optional "$TARBALL"', { TARBALL });
    expect(existsSync(`${user.directory}/node_modules/koffi`)).toBe(false);
    await expectAllButKerberos(user);
    expect(await askWithTicket(user)).toEqual({
      printed: expect.stringMatching(/^.*needs the package koffi.*without --omit=optional.*\nstatus 1\n$/),
      tokens: [],
    });
  });
});

test("an install from a git URL builds itself and works", async () => {
  const user = userIn(scratch(CONSUMER));
  await user.run('npm install "git+file://$REPOSITORY#$(git -C "$REPOSITORY" rev-parse HEAD)"', {
    REPOSITORY,
  });
  await expectAllButKerberos(user);
  await expectKerberos(user);
});
