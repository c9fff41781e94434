import type { ClassRole } from "../core/config/keys.js";
import type { Inventory } from "../core/inventory/inventory.js";
import type { EngineName } from "../core/kernel/wasm.js";
import type { HadoopApi, PlannerName } from "../core/plan/split-plan.js";

export type StreamingStage = "map" | "combine" | "reduce";

/**
 * What a Job's setters chose that cannot become keys at once: the keys depend on the kind of job and on its
 * API, which are known only when all is set.
 */
export interface JobDefinition {
  module?: string;
  /** As Streaming's -mapper, -combiner and -reducer take them: a command or a class name. */
  readonly commands: Partial<Record<StreamingStage, string>>;
  readonly classes: Partial<Record<ClassRole, string>>;
  /** The local files of Streaming's -file, by whose paths a command may call them. */
  packagedFiles?: readonly string[];
  /** As Streaming's -inputreader takes it. */
  inputReader?: string;
  api?: HadoopApi;
  lazyOutput?: boolean;
  planner?: PlannerName;
  engine?: EngineName;
  inventory?: Inventory | string;
}

/** Whether the text is a Java class with its package. An R script such as `mapper.R` is not. */
export function isClassName(text: string): boolean {
  return /^(?:[a-z_][\w$]*\.)+[A-Z][\w$]*$/.test(text) && !/^\w+\.R$/.test(text);
}
