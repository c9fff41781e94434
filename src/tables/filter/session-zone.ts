// The zone in which Spark reads a time that names none.
import type { Settings } from "../../core/config/settings.js";
import { SplitwrightError } from "../../core/support/errors.js";
import type { Observer } from "../../core/support/observer.js";
import { timeZoneNamed, type TimeZone } from "../../core/tables/filter/times.js";

const TIME_ZONE_KEY = "spark.sql.session.timeZone";

export function sessionTimeZone(conf: Settings): TimeZone {
  const zone = timeZoneNamed(conf.getTrimmed(TIME_ZONE_KEY) || undefined);
  if (zone !== undefined) return zone;
  throw new SplitwrightError("BAD_CONF_VALUE", `${conf.describe(TIME_ZONE_KEY)} is not a time zone.`, {
    cure: "Write a name such as UTC or Europe/Paris, or an offset such as +05:30.",
  });
}

/** The same zone, which tells each time that it is asked. */
export function watched(zone: TimeZone, onUse: () => void): TimeZone {
  return (instant) => {
    onUse();
    return zone(instant);
  };
}

/** For input that was chosen by the session's zone: whether this machine's stood in for it, of which it warns. */
export function warnIfZoneAssumed(conf: Settings, observer: Observer): boolean {
  if (conf.getTrimmed(TIME_ZONE_KEY)) return false;
  const { timeZone = "UTC" } = new Intl.DateTimeFormat().resolvedOptions();
  const message = `which files Spark reads may depend on its time zone, and this machine's (${timeZone}) stood in. Give the job's with --conf ${TIME_ZONE_KEY}=ZONE.`;
  observer.onWarning?.({ code: "TIME_ZONE_ASSUMED", message });
  return true;
}
