import { SplitwrightError } from "../../support/errors.js";
import type { Path } from "../path.js";
import type { NameService } from "./name-service.js";
import { changedWhileListed } from "./remote-errors.js";

export interface ListedPage {
  readonly rows: readonly number[];
  readonly hasMore: boolean;
  /** Empty if the page is, or if the path is a file. */
  readonly lastName: Buffer;
}

/**
 * Joins the pages of a directory. The cursor is a name and no server's state, so a page can be asked for
 * again, or of another NameNode, without losing or repeating an entry.
 */
export async function listPages(
  path: Path,
  service: NameService,
  pageAfter: (cursor: Buffer) => Promise<ListedPage | undefined>,
): Promise<number[] | undefined> {
  const rows: number[] = [];
  const cursors = new Set<string>();
  for (let cursor: Buffer = Buffer.alloc(0); ;) {
    cursors.add(cursor.toString("latin1"));
    const page = await pageAfter(cursor);
    const isGone = page === undefined || (page.rows.length > 0 && page.lastName.length === 0);
    if (isGone && rows.length > 0) throw changedWhileListed(path, service.active, "vanished");
    if (page === undefined) return undefined;
    for (const row of page.rows) rows.push(row);
    if (!page.hasMore) return rows;
    cursor = page.lastName;
    if (cursors.has(cursor.toString("latin1"))) {
      throw new SplitwrightError(
        "BAD_REPLY",
        `cannot list ${path}: ${service.active} promises more entries and sends no new ones.`,
        { cure: "Check any gateway in between." },
      );
    }
    service.observer.onProgress?.({ step: "listing", done: rows[rows.length - 1] + 1, unit: "files" });
  }
}
