// The list of tables: it sorts, searches, and opens a row to its statements.
import { formatCount, plural } from "../../../core/support/format.js";
import {
  cellText,
  listColumns,
  ROWS_SHOWN,
  type ListColumn,
  type PageData,
  type PageTable,
} from "../survey-list.js";
import { adviceOn, element, findElement } from "./elements.js";

export function startList(data: PageData, statements: readonly string[]): void {
  const columns = listColumns(data);
  const search = findElement<HTMLInputElement>("#list input");
  const more = findElement("#more");
  const headings = [...document.querySelectorAll("#list th")];
  let sorted = data.tables;
  let shown = ROWS_SHOWN;

  const draw = (): void => {
    const words = search.value.toLowerCase().split(/\s+/);
    const found = sorted.filter(({ name, owner = "", format = "" }) => {
      const text = `${data.root}${name} ${owner} ${format}`.toLowerCase();
      return words.every((word) => text.includes(word));
    });
    findElement("#list tbody").replaceChildren(
      ...found.slice(0, shown).map((table) => rowOf(table, columns, statements)),
    );
    const first = found.length > shown ? `The first ${formatCount(shown)} of ` : "";
    findElement("#count").textContent = first + plural(found.length, "table");
    more.hidden = found.length <= shown;
  };
  const sortBy = (column: ListColumn, heading: Element): void => {
    // At first the largest numbers come first, and names in their order.
    const isAscending = heading.ariaSort === null ? !column.format : heading.ariaSort === "descending";
    for (const each of headings) each.ariaSort = null;
    heading.ariaSort = isAscending ? "ascending" : "descending";
    sorted = data.tables.toSorted((a, b) => compare(a[column.key], b[column.key], isAscending ? 1 : -1));
    draw();
  };

  headings.forEach((heading, at) => {
    heading.replaceChildren(
      element("button", { onclick: () => sortBy(columns[at], heading) }, columns[at].title),
    );
  });
  search.hidden = false;
  search.oninput = draw;
  more.onclick = () => {
    shown += 4 * ROWS_SHOWN;
    draw();
  };
  draw();
}

const byName = new Intl.Collator("en", { numeric: true }).compare;

/** What is not known goes last either way. */
function compare(a: string | number | undefined, b: string | number | undefined, sign: number): number {
  if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined);
  return sign * (typeof a === "number" ? a - Number(b) : byName(a, String(b)));
}

function rowOf(table: PageTable, columns: readonly ListColumn[], statements: readonly string[]): HTMLElement {
  const opener = element("button", { ariaExpanded: "false" }, table.name);
  const cells = columns.map((column, at) => {
    const cell = element("td", { className: column.format ? "number" : "" });
    cell.dataset.title = column.title;
    if (at === 0) cell.append(opener);
    else cell.textContent = cellText(table, column);
    return cell;
  });
  const row = element("tr", {}, ...cells);
  opener.onclick = () => {
    const isOpen = opener.ariaExpanded === "true";
    opener.ariaExpanded = String(!isOpen);
    if (isOpen) row.nextElementSibling?.remove();
    else
      row.after(
        element("tr", {}, element("td", { colSpan: columns.length }, ...adviceOn(table, statements))),
      );
  };
  return row;
}
