// Every function of the Kernel, in TypeScript. Their signatures are the Kernel's type, and their comments its
// contract. assembly/ has a function of the same name and parameters for each, less the first.

export { areBelow, areSizes, neverFall } from "./column-checks.js";
export { countRuns, cutRuns } from "./cut.js";
export { encodeRuns } from "./encode-runs.js";
export { gatherRuns, rankRuns } from "./gather.js";
export { decodeInodes, endOfMessages, unpackRecords } from "./image.js";
export { joinPaths } from "./join-paths.js";
export { findGroupStarts } from "./lines.js";
export { mergeRecords } from "./merge.js";
export { sortDescending } from "./sort.js";
