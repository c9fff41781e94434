import { formatBytes, formatCount, plural } from "../../../core/support/format.js";
import type { PageTable } from "../survey-list.js";

export function findElement<Found extends HTMLElement>(selector: string): Found {
  return document.querySelector(selector) as Found;
}

/** Strings become text, and never markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Where the browser keeps the clipboard from a page, the text is at least selected. */
export function copyButton(statements: HTMLElement): HTMLElement {
  const button = element("button", { className: "action" }, "Copy the statements");
  button.onclick = async () => {
    getSelection()?.selectAllChildren(statements);
    try {
      await navigator.clipboard.writeText(statements.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected, for you to copy";
    }
  };
  return button;
}

/** What to do about a table. `all` are the page's statements. */
export function adviceOn(
  { tasks = 0, saved, rewrite = 0, note, sql: index }: PageTable,
  all: readonly string[],
): HTMLElement[] {
  const sql = index === undefined ? undefined : (all[index] ?? "");
  const sentences = [
    saved !== undefined &&
      `Rewriting ${formatBytes(rewrite)} would save ${formatCount(saved)} of its ${plural(tasks, "task")}.`,
    note,
    sql === undefined && note === undefined && "It needs no compaction.",
    sql === "" && "This page has no room for its statements: splitwright survey --format sql prints them.",
  ];
  const words = element("p", {}, sentences.filter(Boolean).join(" "));
  if (!sql) return [words];
  const statements = element("pre", { className: "sql" }, sql);
  return [words, statements, copyButton(statements)];
}
