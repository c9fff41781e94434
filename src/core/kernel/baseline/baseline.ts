// The ts engine, which is bundled into dist/baseline.cjs as the wasm engine is compiled into dist/core/kernel.wasm. In one
// flat file V8 folds every constant and inlines across modules, which it cannot do through imports or a lazy bundle.

export { PlainPage } from "./hdfs-page.js";
export { PlainInterner } from "./interner.js";
export * as twins from "./twins.js";
