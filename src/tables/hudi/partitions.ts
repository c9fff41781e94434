import type { FileStatus } from "../../fs/file-system.js";
import { compareNames, type Path } from "../../core/fs/path.js";
import type { TableStore } from "../table-store.js";

const PARTITION_MARK = ".hoodie_partition_metadata";
const LISTS_AT_ONCE = 16;

/** Visits each directory that Hudi has marked as a partition, with its path from the table's. */
export async function forEachPartition(
  root: Path,
  store: TableStore,
  visit: (partition: string, files: FileStatus[]) => void,
): Promise<void> {
  const waiting = [""];
  for (let from = 0; from < waiting.length;) {
    const some = waiting.slice(from, from + LISTS_AT_ONCE);
    from += some.length;
    const listings = await Promise.all(
      some.map((partition) => store.list(partition ? root.child(partition) : root)),
    );
    listings.forEach((entries, index) => {
      entries.sort((a, b) => compareNames(a.path.name, b.path.name));
      if (entries.some(({ path }) => path.name.startsWith(PARTITION_MARK)))
        return visit(
          some[index],
          entries.filter((entry) => !entry.isDirectory),
        );
      for (const { path, isDirectory } of entries) {
        if (isDirectory && path.name !== ".hoodie")
          waiting.push(some[index] ? `${some[index]}/${path.name}` : path.name);
      }
    });
  }
}
