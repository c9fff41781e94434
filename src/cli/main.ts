#!/usr/bin/env node
// Built as one bundle, dist/splitwright.cjs, since one file starts sooner than many ES modules.
import { runProgram } from "./program.js";

void runProgram(process.argv.slice(2));
