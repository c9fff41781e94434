import { printable } from "../../core/support/format.js";

/** Text that is HTML already. Anything else is escaped on its way into a template. */
export class Markup {
  constructor(readonly text: string) {}
}

type Content = Markup | string | number | false | readonly Content[];

function render(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (content === false) return "";
  if (typeof content === "object") return content.map(render).join("");
  return printable(String(content)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function markup(template: TemplateStringsArray, ...contents: Content[]): Markup {
  return new Markup(String.raw({ raw: template }, ...contents.map(render)));
}

/** A share of the whole, as a CSS or SVG length. */
export function share(part: number, whole: number): string {
  return `${whole > 0 ? Number(((100 * part) / whole).toFixed(3)) : 0}%`;
}
