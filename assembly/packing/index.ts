// Each function here has a twin of the same name in src/kernel/baseline/packing/, which states its contract.

export { fillTasks, groupByOwner, rankPieces, weighPieces } from "./balanced";
export { gatherSplits, orderNodes } from "./combine";
export { encodePacked } from "./encode";
export { describeSplits } from "./hosts";
export { findGroupStarts } from "./lines";
export { cutBlocks, listPieces } from "./pieces";
export { cutFiles, fillPartitions } from "./spark";
