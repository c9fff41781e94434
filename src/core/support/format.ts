const UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];

export function formatBytes(bytes: number): string {
  let unit = 0;
  while (bytes >= 1024 && unit < UNITS.length - 1) {
    bytes /= 1024;
    unit++;
  }
  return `${Number(bytes.toFixed(1))} ${UNITS[unit]}`;
}

/** 1234567 as "1,234,567". Intl would add milliseconds to every start. */
export function formatCount(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** A change, as "+1,200" or "-3". */
export function signed(count: number): string {
  return `${count > 0 ? "+" : ""}${formatCount(count)}`;
}

export function plural(count: number, noun: string, nouns: string = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : nouns}`;
}

/** Rounded down, so that 100% means all. */
export function percent(share: number): string {
  return `${Math.floor(share * 100 + 1e-9)}%`;
}

export function times(ratio: number): string {
  return `${Number(ratio.toFixed(1))}x`;
}

/** Spells out control characters, so that a file name cannot steer the terminal or forge a line. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Indents the lines after the first, so that none can pass for a message of its own. */
export function indented(text: string): string {
  return text.replace(/\n(?! )/g, "\n  ");
}

/** The text as one word of a POSIX shell's command line, with quotes only where it needs them. */
export function shellWord(text: string): string {
  return /^[\w.,:=/@%+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** A server's own words, made fit for a message: one short line, without markup, stack trace or tokens. */
export function quoteServer(text: string): string {
  const line = text
    .slice(0, 8192)
    .split(/\n\s+at /, 1)[0]
    .replace(/<\/?(?:html|head|meta|title|body|h\d|p|pre|table|t[rhd]|hr|a|!doctype)\b[^>]*>/gi, " ")
    .replace(/\b(delegation|token|signature)(=|%3D)[^&\s"']+/gi, "$1=***")
    .replace(/\s+/g, " ")
    .trim()
    .replace(/\.$/, "");
  return printable(line.length > 400 ? `${line.slice(0, 400)}…` : line);
}
