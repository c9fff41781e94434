#!/usr/bin/env node
import { createRequire } from "node:module";
import type * as Bundle from "./bundles/files.js";
import { commandNameIn, COMMANDS } from "./commands.js";

// Built as dist/splitwright.cjs. Node parses the whole of a bundle before it runs any, so a command is bundled only with its like.
const args = process.argv.slice(2);
const file = `./bundles/${COMMANDS.get(commandNameIn(args))?.bundle ?? "files"}.cjs`;
const { runProgram, loaders } = createRequire(import.meta.url)(file) as typeof Bundle;
void runProgram(args, loaders);
