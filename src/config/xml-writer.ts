import { SplitwrightError } from "../core/support/errors.js";
import { printable } from "../core/support/format.js";
import type { Property } from "./property.js";

/* eslint-disable no-control-regex -- control characters are the subject here */
const UNWRITABLE = /[\0\ufffe\uffff\p{Cs}]/u;
const ONLY_IN_XML_1_1 = /[\x01-\x08\x0b\x0c\x0e-\x1f]/;
const ESCAPED = /[<>&\x01-\x08\x0b-\x1f\x7f-\x9f\u2028\u{10000}-\u{10ffff}]/gu;
/* eslint-enable no-control-regex */

const ENTITIES: Readonly<Record<string, string>> = { "<": "&lt;", ">": "&gt;", "&": "&amp;" };

/** The layout of Hadoop's job.xml: one property a line. */
export function writeXml(properties: Iterable<Property>): string {
  // Separators such as U+0001 are common in jobs, and Hadoop reads them only from XML 1.1.
  let version = "1.0";
  let body = "";
  for (const { key, value = "", final, sources } of properties) {
    const element = (name: string, text: string): string => {
      const unwritable = UNWRITABLE.exec(text)?.[0];
      if (unwritable !== undefined) {
        const code = unwritable.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
        throw new SplitwrightError(
          "BAD_CONF_VALUE",
          `the ${name} of ${printable(key)} holds U+${code}, which XML cannot carry.`,
          { cure: "Use another character." },
        );
      }
      if (ONLY_IN_XML_1_1.test(text)) version = "1.1";
      const escaped = text.replace(ESCAPED, (found) => ENTITIES[found] ?? `&#${found.codePointAt(0)};`);
      return text === "" ? `<${name}/>` : `<${name}>${escaped}</${name}>`;
    };
    const origin = sources.map((source) => element("source", source)).join("");
    body += `<property>${element("name", key)}${element("value", value)}<final>${final}</final>${origin}</property>\n`;
  }
  return `<?xml version="${version}" encoding="UTF-8" standalone="no"?><configuration>\n${body}</configuration>`;
}
