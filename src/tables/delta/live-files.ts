import { Path } from "../../core/fs/path.js";
import { ByteBuilder } from "../../support/bytes.js";
import { addLiveFile, type ScanRequest } from "../log-reader.js";
import { Cell, type LoggedFiles } from "./logged-files.js";
import { unescaped } from "./open-version.js";

const PERCENT = 0x25;
const COLON = 0x3a;

/** Moves files from a replayed log to the inventory. */
export class LiveFiles {
  readonly deletes = { files: 0, bytes: 0 };
  /** The table's, with a slash at its end. */
  private readonly directory: string;
  /** Holds `directory`, and has room behind it. */
  private readonly spelling = new ByteBuilder();

  constructor(
    private readonly logged: LoggedFiles,
    private readonly request: ScanRequest,
  ) {
    this.directory = request.root.child("x").toString().slice(0, -1);
    this.spelling.text(this.directory);
  }

  add(file: number): void {
    const { logged } = this;
    const { files } = this.request;
    const pathEnd = logged.get(file, Cell.pathEnd);
    const size = logged.get(file, Cell.size);
    this.addPath(logged.get(file, Cell.keyStart) >>> 0, pathEnd >>> 0, size);
    files.setFact("modified", logged.get(file, Cell.modified));
    files.setFact("rows", logged.get(file, Cell.rows));
    if (logged.get(file, Cell.keyEnd) === pathEnd) return;
    // A deletion vector adds no weight in Spark, so the file has no `deleteBytes`.
    files.setFact("deleteFiles", 1);
    this.deletes.files++;
    this.deletes.bytes += logged.get(file, Cell.vectorBytes);
  }

  private addPath(start: number, end: number, size: number): void {
    const { files, root } = this.request;
    const uris = this.logged.keys.bytes;
    this.spelling.reserve(end - start);
    const { bytes } = this.spelling;
    let to = this.spelling.length;
    let at = start;
    while (at < end && uris[at] !== PERCENT && uris[at] !== COLON) bytes[to++] = uris[at++];
    if (at === end) {
      files.addFileAt(bytes, 0, to, size, size);
      if (size > 0) files.addBlock(size);
      return;
    }
    const uri = uris.toString("utf8", start, end);
    const path = unescaped(uri, root);
    // A shallow clone names the files of its source by whole URIs.
    addLiveFile(
      files,
      /^[a-z][\w+.-]*:\//i.test(uri) ? new Path(path).toString() : this.directory + path,
      size,
    );
  }
}
