import { readFileSync } from "node:fs";
import { format, resolveConfig } from "prettier";
import { CODES } from "../../src/core/support/codes.js";

export const CODES_PAGE = "docs/codes.md";

const KINDS = { error: "an error", warning: "a warning", finding: "a finding" };

function meaning(entry) {
  const kinds = Object.keys(KINDS).filter((kind) => kind in entry);
  if (kinds.length > 1) return kinds.map((kind) => `_As ${KINDS[kind]}:_ ${entry[kind]}`).join(" ");
  return entry.error && entry.severity ? `${entry.error} _An error, or a finding._` : entry[kinds[0]];
}

const COLUMNS = {
  Severity: ({ severity }) => severity?.join(", "),
  Meaning: meaning,
  Cure: ({ cure }) => cure,
  Figures: ({ figures }) => figures?.map((name) => `\`${name}\``).join(", "),
};

function table(entries) {
  const columns = Object.entries(COLUMNS).filter(([, cell]) => Object.values(entries).some(cell));
  const header = ["Code", ...columns.map(([name]) => name)];
  const rows = Object.entries(entries).map(([code, entry]) => [
    `\`${code}\``,
    ...columns.map(([, cell]) => cell(entry) ?? ""),
  ]);
  return [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |\n`).join("");
}

/** The page with its prose as it is, and a fresh table after each `<!-- table: name -->`. */
export async function codesPage() {
  const page = readFileSync(CODES_PAGE, "utf8").replaceAll(
    /(<!-- table: (\w+) -->\n)(?:\n(?:\|.*\n)+)?/g,
    (_, marker, name) => `${marker}\n${table(CODES[name])}`,
  );
  return format(page, { ...(await resolveConfig(CODES_PAGE)), filepath: CODES_PAGE });
}
