import { SplitwrightError } from "../../core/support/errors.js";
import { nothingToList } from "../contents.js";
import type { FileStatus } from "../file-system.js";
import type { Path } from "../../core/fs/path.js";
import type { NameService } from "./name-service.js";

/** `Row` is a row's number in an inventory, or a FileStatus. */
export interface ListedPage<Row = number> {
  readonly rows: readonly Row[];
  readonly hasMore: boolean;
  /** Empty if the page is, or if the path is a file. */
  readonly lastName: Buffer;
}

type PageAfter<Row> = (cursor: Buffer) => Promise<ListedPage<Row> | undefined>;

/**
 * The pages of a directory; none if it is not there. The cursor is a name and no server's state, so a page can
 * be asked for again, or of another NameNode, without losing or repeating an entry.
 */
async function* pagesOf<Row>(
  path: Path,
  service: NameService,
  pageAfter: PageAfter<Row>,
): AsyncGenerator<ListedPage<Row>> {
  const cursors = new Set<string>();
  for (let cursor: Buffer = Buffer.alloc(0); ;) {
    cursors.add(cursor.toString("latin1"));
    const page = await pageAfter(cursor);
    const isGone = page === undefined || (page.rows.length > 0 && page.lastName.length === 0);
    if (isGone && cursor.length > 0) throw changedWhileListed(path, service.active.name, "vanished");
    if (page === undefined) return;
    yield page;
    if (!page.hasMore) return;
    cursor = page.lastName;
    if (cursors.has(cursor.toString("latin1"))) {
      throw new SplitwrightError(
        "BAD_REPLY",
        `cannot list ${path}: ${service.active.name} promises more entries and sends no new ones.`,
        { cure: "Check any gateway in between." },
      );
    }
  }
}

/** Joins the rows of a directory's pages. */
export async function listPages(
  path: Path,
  service: NameService,
  pageAfter: PageAfter<number>,
): Promise<number[] | undefined> {
  let rows: number[] | undefined;
  for await (const page of pagesOf(path, service, pageAfter)) {
    rows ??= [];
    for (const row of page.rows) rows.push(row);
    if (page.hasMore && rows.length > 0) {
      service.observer.onProgress?.({ step: "listing", done: rows[rows.length - 1] + 1, unit: "files" });
    }
  }
  return rows;
}

/** The pages of `FileSystem.list`. */
export async function* statusPages(
  path: Path,
  service: NameService,
  pageAfter: PageAfter<FileStatus>,
): AsyncGenerator<readonly FileStatus[]> {
  let exists = false;
  for await (const { rows } of pagesOf(path, service, pageAfter)) {
    exists = true;
    yield rows;
  }
  if (!exists) throw nothingToList(path);
}

export function changedWhileListed(path: object, server: string, change: string): SplitwrightError {
  return new SplitwrightError(
    "INPUT_CHANGED",
    `cannot list ${path}: it ${change} on ${server} while it was being listed.`,
    { cure: "Plan again when the input is at rest." },
  );
}

export function symbolicLink(path: string): SplitwrightError {
  return new SplitwrightError("NOT_A_FILE", `${path} is a symbolic link.`, {
    cure: "Name its target instead.",
  });
}
