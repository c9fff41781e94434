import { printable } from "./format.js";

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
