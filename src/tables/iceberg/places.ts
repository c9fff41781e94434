// Iceberg's metadata names every file by its absolute path. In a copy, those paths still lead to the original.
import { Path } from "../../fs/path.js";
import { familyOfScheme } from "../../config/store-traits.js";
import type { InventoryBuilder } from "../../inventory/builder.js";
import { normalizePath } from "../../inventory/path-spelling.js";
import { copyBytes, sameBytes } from "../../support/bytes.js";
import { addLiveFile } from "../log-reader.js";
import type { Entry } from "./entry.js";
import type { Metadata } from "./metadata.js";

const SLASH = 0x2f;
const DATA_PATH_PROPERTIES = ["write.data.path", "write.object-storage.path", "write.folder-storage.path"];

/** Where the files that a table's metadata names are to be found. */
export class Places {
  /** The table's directory, as it is to be shown. */
  readonly root: Path;
  /** Each directory that the metadata names, and where it lies now. */
  private readonly moves: (readonly [from: Path, to: Path])[];
  /** The directories that data files are expected in: as they are written, and as they are found. */
  private readonly dataDirectories: { written: Buffer; found: Buffer }[];
  /** The directory of the last data file, which begins with `lastFound`. */
  private readonly directory = new Uint8Array(4096);
  private lastFound?: Buffer;

  constructor({ file, json }: Metadata) {
    const location = new Path(json.location || "/");
    const metadata = new Path(json.properties?.["write.metadata.path"] || location.child("metadata"));
    // Metadata that is kept apart from the table tells nothing of where the data has gone.
    const isInside = file.parent.name === "metadata" && isSame(metadata, location.child("metadata"));
    this.root = isInside ? file.parent.parent : qualified(location, file);
    this.moves = [
      [metadata, file.parent],
      [location, this.root],
    ];
    const directories = [
      json.location,
      ...DATA_PATH_PROPERTIES.flatMap((key) => json.properties?.[key] ?? []),
    ];
    this.dataDirectories = directories.map((directory) => ({
      written: Buffer.from(directory.replace(/\/*$/, "/")),
      found: Buffer.from(this.locate(directory).toString().replace(/\/?$/, "/")),
    }));
  }

  locate(written: string): Path {
    const path = new Path(written || "/");
    for (const [from, to] of this.moves) {
      const top = from.pathname === "/" ? "" : from.pathname;
      if (isSame(path.withPathname(from.pathname), from) && `${path.pathname}/`.startsWith(`${top}/`))
        return to.withPathname(normalizePath(`/./${to.pathname}${path.pathname.slice(top.length)}`));
    }
    return qualified(path, this.root);
  }

  /** Adds the entry's data file without making a string of its path. */
  addFile(files: InventoryBuilder, entry: Entry): void {
    const end = entry.openPath();
    const { bytes, at: start } = entry.block;
    for (const { written, found } of this.dataDirectories) {
      const inner = start + written.length;
      if (inner >= end || bytes[inner] === SLASH || !sameBytes(written, 0, bytes, start, written.length))
        continue;
      let name = end;
      while (bytes[name - 1] !== SLASH) name--;
      const length = found.length + name - inner;
      if (length > this.directory.length) break;
      if (this.lastFound !== found) this.directory.set((this.lastFound = found));
      copyBytes(bytes, inner, name, this.directory, found.length);
      const writer = files.makeRoom();
      writer.setPrefix(this.directory, 0, length);
      writer.setName(bytes, name, end);
      writer.endFile(entry.length, entry.length, 0);
      if (entry.length > 0) files.addBlock(entry.length);
      return;
    }
    addLiveFile(files, this.locate(entry.path).toString(), entry.length);
  }
}

function isSame(a: Path, b: Path): boolean {
  const agree = (x: string, y: string): boolean => x === y || x === "" || y === "";
  return (
    a.pathname === b.pathname &&
    agree(familyOfScheme(a.scheme), familyOfScheme(b.scheme)) &&
    agree(a.authority, b.authority)
  );
}

/** A path without a scheme is on the store of the table. */
function qualified(path: Path, beside: Path): Path {
  return path.scheme === "" ? beside.withPathname(path.pathname) : path;
}
