import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { scratch } from "../support/cli.js";
import { shell } from "./shell.js";

const REPOSITORY = process.cwd();

const CONSUMER = {
  "package.json": '{ "name": "consumer", "private": true, "type": "module" }',
  "tsconfig.json": JSON.stringify({
    compilerOptions: {
      strict: true,
      module: "nodenext",
      target: "es2023",
      types: ["node"],
      outDir: "out",
      rootDir: ".",
    },
    include: ["*.ts"],
  }),
};

async function expectWorking(directory) {
  const examples = "node_modules/splitwright/examples";
  expect(await shell(directory, `npx splitwright plan ${examples}/data`)).toMatch(/^Splits +3$/m);
  await shell(
    directory,
    `npx splitwright run --job ${examples}/wordcount.ts -input ${examples}/data -output counts`,
  );
  expect(await shell(directory, "cat counts/part-*")).toMatch(/^gzip\t2$/m);
}

test("the tarball works without a compiler, and a TypeScript consumer compiles and runs against it", async () => {
  const directory = scratch(CONSUMER);
  await shell(REPOSITORY, 'npm pack --pack-destination "$TARGET"', { TARGET: directory });
  await shell(directory, "npm install --ignore-scripts ./splitwright-*.tgz");
  expect(existsSync(`${directory}/node_modules/splitwright/dist/kernel.wasm`)).toBe(true);
  // The AWS SDK comes in the tarball, since its newer releases leave Node 20 behind.
  for (const scope of ["@aws-sdk", "@smithy"]) {
    expect(existsSync(`${directory}/node_modules/splitwright/node_modules/${scope}/core`)).toBe(true);
    expect(existsSync(`${directory}/node_modules/${scope}`)).toBe(false);
  }
  for (const compiler of ["assemblyscript", "typescript"])
    expect(existsSync(`${directory}/node_modules/${compiler}`)).toBe(false);
  await expectWorking(directory);

  const { devDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
  const tools = ["typescript", "@types/node"].map((name) => `"${name}@${devDependencies[name]}"`).join(" ");
  await shell(
    directory,
    `npm install --save-dev ${tools}; cp node_modules/splitwright/examples/*.ts .; npx tsc`,
  );
  expect(await shell(directory, "cp wordcount.ts out; node out/library.js")).toMatch(/^be\t2$/m);
});

test("an install from a git URL builds itself and works", async () => {
  const directory = scratch(CONSUMER);
  await shell(directory, 'npm install "git+file://$REPOSITORY#$(git -C "$REPOSITORY" rev-parse HEAD)"', {
    REPOSITORY,
  });
  await expectWorking(directory);
});
