// Every function of the Kernel, in TypeScript. Their signatures are the Kernel's type, and their comments its
// contract. assembly/ has a function of the same name and parameters for each, less the first.

export { allBelow, areSizes, blocksCover, noneFall } from "./column-checks.js";
export { countRuns, cutRuns, markSuffixes } from "./cut.js";
export { encodeRuns } from "./encode-runs.js";
export { gatherRuns, rankRuns } from "./gather.js";
export { mergeRecords } from "./merge.js";
export { fillTasks, groupByOwner, rankPieces, weighPieces } from "./packing/balanced.js";
export { gatherSplits, orderNodes } from "./packing/combine.js";
export { encodePacked } from "./packing/encode.js";
export { describeSplits } from "./packing/hosts.js";
export { findGroupStarts } from "./packing/lines.js";
export { cutBlocks, listPieces } from "./packing/pieces.js";
export { cutFiles, fillPartitions } from "./packing/spark.js";
export { sortDescending } from "./sort.js";
