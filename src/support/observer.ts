export interface Progress {
  /** What is being done, such as "listing" or "writing splits". */
  readonly step: string;
  readonly done: number;
  /** Absent while the amount of work is unknown. */
  readonly total?: number;
  /** What `done` counts, such as "files" or "bytes". */
  readonly unit: string;
}

export interface Warning {
  readonly code: string;
  readonly message: string;
}

/** How a caller follows and cancels a long call. The library itself prints nothing. */
export interface Observer {
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
  readonly onWarning?: (warning: Warning) => void;
  /** One line for each step taken; what `--verbose` prints. */
  readonly onTrace?: (line: string) => void;
}
