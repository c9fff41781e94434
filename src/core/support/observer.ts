import type { Listed, WarningCode } from "./codes.js";

/** How far one step of a long call has come. */
export interface Progress {
  /** What is being done, such as "listing" or "writing splits". */
  readonly step: string;
  readonly done: number;
  /** Absent while the amount of work is unknown. */
  readonly total?: number;
  /** What `done` counts, such as "files" or "bytes". */
  readonly unit: string;
}

/** Something to know that did not stop the call. The code is stable across releases; the message is not. */
export interface Warning {
  /** docs/codes.md lists ours. */
  readonly code: Listed<WarningCode>;
  readonly message: string;
}

/** How a caller follows and cancels a long call. The library itself prints nothing. */
export interface Observer {
  /** Aborting rejects the call, and leaves no partial files. */
  readonly signal?: AbortSignal;
  /** Called often, so keep it cheap. */
  readonly onProgress?: (progress: Progress) => void;
  /** Without it, warnings are dropped. */
  readonly onWarning?: (warning: Warning) => void;
  /** One line for each step taken; what `--verbose` prints. */
  readonly onTrace?: (line: string) => void;
}
