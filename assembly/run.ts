/** Consecutive splits of one file and one length. src/kernel/runs.ts reads the same 32 bytes. */
@unmanaged
export class Run {
  length: f64;
  start: f64;
  file: u32;
  count: u32;
  /** The block that holds `start`; `blockLimit` if none does. */
  block: u32;
  /** One past the file's last block. */
  blockLimit: u32;
}

export function runAt(runs: usize, index: u32): Run {
  return changetype<Run>(runs + <usize>index * offsetof<Run>());
}
