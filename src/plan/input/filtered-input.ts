// What `where` does beside a table's own reader. The filter's code is loaded only if there is a filter.
import type { Configuration } from "../../config/configuration.js";
import { SplitwrightError } from "../../core/support/errors.js";
import type { Observer } from "../../core/support/observer.js";
import type { TableStore } from "../../tables/table-store.js";
import type { SelectedInput } from "../../core/plan/planner.js";
import { descriptorOf, PLANNER_NAMES, PLANNERS } from "../../core/plan/planners/planner-list.js";
import type { PlannerName } from "../../core/plan/split-plan.js";

interface Options extends Observer {
  readonly conf: Configuration;
  readonly where?: string;
}

/** A mistaken filter should not cost a listing. */
export async function checkFilter({ where, conf }: Options, planner: PlannerName): Promise<void> {
  if (where === undefined) return;
  if (typeof where !== "string") {
    throw new SplitwrightError("BAD_OPTION", "where is not a string.", {
      cure: "Give a filter in Spark's SQL.",
    });
  }
  const { takesFilter, origin } = descriptorOf(planner, conf);
  if (!takesFilter) {
    const takers = PLANNER_NAMES.filter((name) => PLANNERS[name].takesFilter).join(" or ");
    throw new SplitwrightError(
      "BAD_OPTION",
      `--where has no meaning for ${origin}, which prunes nothing by a filter.`,
      {
        cure: `Choose the partitions with a glob, or use --planner ${takers} for a query.`,
      },
    );
  }
  (await import("../../tables/filter/parse.js")).parseFilter(where);
}

/** `store` is absent for a saved listing. */
export async function withinFilter(
  listed: SelectedInput,
  options: Options,
  store?: TableStore,
): Promise<SelectedInput> {
  if (options.where === undefined) return listed;
  return (await import("./prune-directories.js")).pruneDirectories(listed, options.where, options, store);
}
