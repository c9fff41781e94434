// Dates are days since 1970, and timestamps are microseconds since then, as in Spark.

const SECONDS_PER_DAY = 86_400;
const MICROS = 1_000_000n;
export const MICROS_PER_DAY = BigInt(SECONDS_PER_DAY) * MICROS;

/** A time zone's offset from UTC at an instant. Both are in seconds. */
export type TimeZone = (instant: number) => number;
const UTC: TimeZone = () => 0;

/** The zone that Java knows by this name, such as `Europe/Paris` or `+05:30`. Without a name, this machine's. */
export function timeZoneNamed(name: string | undefined): TimeZone | undefined {
  if (name === undefined) return (instant) => Math.round(-60 * new Date(instant * 1000).getTimezoneOffset());
  if (/^(Z|UTC|GMT|UT)$/.test(name)) return UTC;
  const fixed = offsetIn(name);
  if (fixed !== undefined) return Math.abs(fixed) <= 18 * 3600 ? () => fixed : undefined;
  try {
    const format = new Intl.DateTimeFormat("en-US", { timeZone: name, timeZoneName: "longOffset" });
    return (instant) => offsetIn(format.format(instant * 1000).split(" ")[1]) ?? 0;
  } catch {
    return undefined;
  }
}

function offsetIn(text: string): number | undefined {
  const match = /^(?:UTC|GMT|UT)?([+-])(\d\d?)(?::?([0-5]\d)(?::?([0-5]\d))?)?$/.exec(text);
  if (match === null) return undefined;
  const [, sign, hours, minutes = 0, seconds = 0] = match;
  return (sign === "-" ? -1 : 1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}

export function floorDivide(value: bigint, divisor: bigint): bigint {
  return value / divisor - (value % divisor < 0n ? 1n : 0n);
}

/** What the zone's clocks show at an instant. */
export function wallClockAt(instant: bigint, zone: TimeZone): bigint {
  return instant + BigInt(zone(Number(floorDivide(instant, MICROS)))) * MICROS;
}

/** When the zone's clocks show a time. Where they jump, the earlier offset counts, as in Java. */
export function instantAt(wallClock: bigint, zone: TimeZone): bigint {
  const seconds = Number(floorDivide(wallClock, MICROS));
  const [before, after] = [zone(seconds - SECONDS_PER_DAY), zone(seconds + SECONDS_PER_DAY)];
  const isAfter = before !== after && zone(seconds - before) !== before && zone(seconds - after) === after;
  return wallClock - BigInt(isAfter ? after : before) * MICROS;
}

function dayOf(year: string, month = "1", day = "1"): number | undefined {
  const date = new Date(0);
  date.setUTCFullYear(Number(year), Number(month) - 1, Number(day));
  const exists = date.getUTCMonth() === Number(month) - 1 && date.getUTCDate() === Number(day);
  return exists ? date.getTime() / (SECONDS_PER_DAY * 1000) : undefined;
}

/** As Spark casts a string to a date: the month and the day are optional, and a time is ignored. */
export function parseDate(text: string): number | undefined {
  const match = /^([+-]?\d{4,5})(?:-(\d\d?)(?:-(\d\d?)(?:[ T].*)?)?)?$/s.exec(text.trim());
  return match ? dayOf(match[1], match[2], match[3]) : undefined;
}

const TIMESTAMP =
  /^([+-]?\d{4,5})(?:-(\d\d?)(?:-(\d\d?)(?:[ T](\d\d?)(?::(\d\d?)(?::(\d\d?)(?:\.(\d*))?\s*([A-Z+-].*)?)?)?)?)?)?$/;

/**
 * As Spark casts a string to a timestamp. A zone in the text outranks `zone`. Without `zone`, the result is the time on
 * the clock, which is what TIMESTAMP_NTZ holds.
 */
export function parseTimestamp(text: string, zone: TimeZone | undefined): bigint | undefined {
  const match = TIMESTAMP.exec(text.trim());
  if (match === null) return undefined;
  const [hour, minute, second] = [match[4], match[5], match[6]].map((part) => Number(part ?? 0));
  const day = dayOf(match[1], match[2], match[3]);
  const ownZone = match[8] === undefined ? (zone ?? UTC) : timeZoneNamed(match[8]);
  if (day === undefined || ownZone === undefined || hour > 23 || minute > 59 || second > 59) return undefined;
  const seconds = day * SECONDS_PER_DAY + hour * 3600 + minute * 60 + second;
  const wallClock = BigInt(seconds) * MICROS + BigInt((match[7] ?? "").padEnd(6, "0").slice(0, 6));
  return zone === undefined ? wallClock : instantAt(wallClock, ownZone);
}
