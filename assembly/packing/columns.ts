// The packers update a dozen columns at a time, so they see each address as an array.

@unmanaged
export class U32s {
  @inline @operator("[]") get(index: u32): u32 {
    return load<u32>(changetype<usize>(this) + ((<usize>index) << 2));
  }

  @inline @operator("[]=") set(index: u32, value: u32): void {
    store<u32>(changetype<usize>(this) + ((<usize>index) << 2), value);
  }
}

@unmanaged
export class F64s {
  @inline @operator("[]") get(index: u32): f64 {
    return load<f64>(changetype<usize>(this) + ((<usize>index) << 3));
  }

  @inline @operator("[]=") set(index: u32, value: f64): void {
    store<f64>(changetype<usize>(this) + ((<usize>index) << 3), value);
  }
}

export const NONE: u32 = 0x7fffffff;

/** A stretch of one file; src/kernel/packing/layout.ts names the same fields. */
@unmanaged
export class Piece {
  length: f64;
  start: f64;
  file: u32;
  /** Its stretch of the inventory's replicas. */
  firstReplica: u32;
  replicaLimit: u32;
  /** The split that has taken it, or NONE. */
  owner: u32;
}

@unmanaged
export class Pieces {
  @inline @operator("[]") get(index: u32): Piece {
    return changetype<Piece>(changetype<usize>(this) + <usize>index * offsetof<Piece>());
  }
}
