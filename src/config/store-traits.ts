/** What sets one kind of store apart from another. */
export interface StoreTraits {
  /** Whether `create`, `mkdirs`, `rename` and `delete` work. */
  readonly writable: boolean;
  /** Whether a directory is renamed in one step. Committing a job's output needs it. */
  readonly atomicRename: boolean;
  /** Whether the store keeps permissions and owners. An object store only pretends to. */
  readonly permissions: boolean;
}

const FILE_SYSTEM: StoreTraits = { writable: true, atomicRename: true, permissions: true };
const OBJECT_STORE: StoreTraits = { writable: true, atomicRename: false, permissions: false };

/** By scheme, so that they are known of a saved listing's paths too. Schemes of one family name the same files. */
const KINDS: ReadonlyMap<string, { readonly family: string; readonly traits: StoreTraits }> = new Map([
  ["s3a", { family: "s3", traits: OBJECT_STORE }],
  ["s3", { family: "s3", traits: OBJECT_STORE }],
  ["s3n", { family: "s3", traits: OBJECT_STORE }],
  ["gs", { family: "gs", traits: OBJECT_STORE }],
]);

export function traitsOfScheme(scheme: string): StoreTraits {
  return KINDS.get(scheme.toLowerCase())?.traits ?? FILE_SYSTEM;
}

/** One name for all the schemes that reach the same store, such as s3, s3a and s3n. */
export function familyOfScheme(scheme: string): string {
  return KINDS.get(scheme.toLowerCase())?.family ?? scheme.toLowerCase();
}
