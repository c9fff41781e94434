import type { Configuration } from "../config/configuration.js";
import type { Stores } from "../fs/stores.js";
import type { EngineName } from "../kernel/wasm.js";
import type { Observer } from "../support/observer.js";
import type { HadoopApi, PlanOrigin, SplitPlan } from "./split-plan.js";

export interface PlanRequest extends PlanOrigin {
  readonly conf: Configuration;
  readonly engine: EngineName;
  readonly api: HadoopApi;
  /** For planners that read the data. Absent when a saved listing stands in for the file system. */
  readonly stores?: Stores;
  readonly observer: Observer;
}

/** Cuts `request.inventory`, which holds files only, into sorted splits. */
export type Planner = (request: PlanRequest) => SplitPlan | Promise<SplitPlan>;
