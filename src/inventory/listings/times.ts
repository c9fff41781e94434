const CLOCK = /^\d{4}-\d\d-\d\d \d\d:\d\d(?::\d\d)?$/;
const ISO_TIME = /^\d{4}-\d\d-\d\d[T ][\d:.]+(?:Z|[+-]\d\d:?\d\d)$/;
const MINUTES_AT = "2026-01-02 03:".length;
const ZERO = 0x30;

/** Reads times as Hadoop's tools and `aws s3 ls` print them, without a zone, in the zone of this machine. */
export class LocalTimes {
  /** A zone's rules are slow to apply, so that is done once for each hour. */
  private readonly hours = new Map<string, number>();

  /** Milliseconds since 1970 for `2026-01-02 03:04`, with or without seconds; NaN for any other spelling. */
  parse(text: string): number {
    if (!CLOCK.test(text)) return NaN;
    const hour = text.slice(0, MINUTES_AT);
    let start = this.hours.get(hour);
    if (start === undefined)
      this.hours.set(hour, (start = new Date(`${hour.replace(" ", "T")}00`).getTime()));
    const seconds = text.length > MINUTES_AT + 2 ? twoDigits(text, MINUTES_AT + 3) : 0;
    return start + 1000 * (60 * twoDigits(text, MINUTES_AT) + seconds);
  }
}

/** Milliseconds since 1970 for an ISO 8601 time that names its zone; NaN for anything else. */
export function zonedTime(text: string): number {
  return ISO_TIME.test(text) ? Date.parse(text) : NaN;
}

/** As `zonedTime`, for a tool that may leave UTC unsaid, or print a time as HTTP does. */
export function utcTime(text: string): number {
  return text.endsWith(" GMT") ? Date.parse(text) : zonedTime(/T[\d:.]+$/.test(text) ? `${text}Z` : text);
}

function twoDigits(text: string, at: number): number {
  return 10 * (text.charCodeAt(at) - ZERO) + text.charCodeAt(at + 1) - ZERO;
}
