export { bindBlocks, bindFiles, bindNodes } from "./inventory";
export { markSuffixes } from "./suffixes";
export { countRuns, cutRuns } from "./cut";
export { sortDescending } from "./sort";
export { bindRanking } from "./rank-hosts";
export { encodeRuns } from "./encode-runs";
export { addInterned, findInterned } from "./interner";
export { decodeFsck } from "./listings/fsck";
export { decodeJsonLines } from "./listings/json-lines";
