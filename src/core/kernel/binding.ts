import type { AnyColumn } from "./arena.js";
import { isInUse, type Segment } from "./columns.js";
import { FIELDS, type Field } from "./schema.js";
import { kernelOn } from "./wasm.js";

// Tells the compiled kernel where a segment's columns are. assembly/columns.ts has a global for each that it uses.

type Globals = Record<string, WebAssembly.Global | undefined>;

/** The rows of the schema that the kernel knows. */
export function kernelFields({ arena }: Segment): Field[] {
  const exports = kernelOn<Globals>(arena);
  return FIELDS.filter(({ name }) => name in exports);
}

/** The values of the kernel's globals. They hold until a column grows. */
export function globalsOf(
  segment: Segment,
  fields: readonly Field[],
  selection?: AnyColumn,
): Record<string, number> {
  const globals: Record<string, number> = {
    selection: selection?.address ?? 0,
    replicaWidth: segment.replicas.type.BYTES_PER_ELEMENT,
  };
  for (const field of fields) {
    const isThere = isInUse(segment, field);
    globals[field.name] = isThere ? segment[field.name].address : 0;
    if (field.starts) globals[field.starts] = isThere ? segment[field.starts].address : 0;
  }
  return globals;
}

/** The compiled kernel of a segment, with these globals set. */
export function boundKernel<Exports>({ arena }: Segment, globals: Record<string, number>): Exports {
  const exports = kernelOn<Globals>(arena);
  for (const name in globals) (exports[name] as WebAssembly.Global).value = globals[name];
  return exports as Exports;
}
