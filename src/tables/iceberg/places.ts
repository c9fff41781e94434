// Iceberg's metadata names every file by its absolute path. In a copy, those paths still lead to the original.
import { Path } from "../../core/fs/path.js";
import { familyOfScheme } from "../../config/store-traits.js";
import type { InventoryBuilder } from "../../core/inventory/builder.js";
import { normalizePath } from "../../core/inventory/path-spelling.js";
import type { ManifestEntry } from "./entry.js";
import type { Metadata } from "./metadata.js";

const SLASH = 0x2f;
const DATA_PATH_PROPERTIES = ["write.data.path", "write.object-storage.path", "write.folder-storage.path"];

/** Where the files that a table's metadata names are to be found. */
export class Places {
  /** The table's directory, as it is to be shown. */
  readonly root: Path;
  /** Each directory that the metadata names, and where it lies now. */
  private readonly moves: (readonly [from: Path, to: Path])[];
  /** Where data files are expected: as the metadata writes each directory, and as it is found. */
  private readonly dataDirectories: { written: string; found: string }[];
  /** The directory of the last data file. Neighbours mostly share it. */
  private written: DataView = new DataView(new ArrayBuffer(0));
  private found: Uint8Array = new Uint8Array(0);
  private writer?: InventoryBuilder["writer"];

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
    const withSlash = (directory: string): string => directory.replace(/\/*$/, "/");
    this.dataDirectories = directories.map((directory) => ({
      written: withSlash(directory),
      found: withSlash(this.locate(directory).toString()),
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

  /** Adds the entry's data file without making a string of its name. */
  addFile(files: InventoryBuilder, entry: ManifestEntry): void {
    const end = entry.openPath();
    const { bytes, view, at: start } = entry.block;
    let name = end;
    while (name - 4 >= start && !hasSlash(view.getInt32(name - 4))) name -= 4;
    while (name > start && bytes[name - 1] !== SLASH) name--;
    const writer = files.makeRoom();
    if (writer !== this.writer || !this.isWritten(view, start, name)) {
      this.enter(bytes.subarray(start, name));
      (this.writer = writer).setPrefix(this.found, 0, this.found.length);
    }
    writer.setName(bytes, name, end);
    writer.endFile(entry.length, entry.length, 0);
    if (entry.length > 0) files.addBlock(entry.length);
  }

  private isWritten(view: DataView, start: number, end: number): boolean {
    const { written } = this;
    let at = end - start;
    if (at !== written.byteLength || at < 4) return false;
    for (at -= 4; at > 0; at -= 4) if (view.getInt32(start + at) !== written.getInt32(at)) return false;
    return view.getInt32(start) === written.getInt32(0);
  }

  private enter(directory: Buffer): void {
    this.written = new DataView(directory.buffer, directory.byteOffset, directory.length);
    const text = directory.toString();
    const known = this.dataDirectories.find(
      ({ written }) => text.startsWith(written) && text[written.length] !== "/",
    );
    const found = known
      ? known.found + text.slice(known.written.length)
      : `${this.locate(text)}/`.replace(/\/\/$/, "/");
    this.found = Buffer.from(found);
  }
}

function hasSlash(word: number): boolean {
  const zeroed = word ^ 0x2f2f2f2f;
  return ((zeroed - 0x01010101) & ~zeroed & 0x80808080) !== 0;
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
