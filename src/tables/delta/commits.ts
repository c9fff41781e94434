import type { Path } from "../../core/fs/path.js";
import { damagedTable } from "../table-store.js";

export interface DeltaProtocol {
  readonly minReaderVersion: number;
  readonly readerFeatures?: readonly string[] | null;
}

export interface MetaData {
  readonly schemaString: string;
  readonly partitionColumns?: readonly string[] | null;
  readonly configuration?: Readonly<Record<string, string | null>> | null;
}

export interface DeletionVector {
  readonly storageType: string;
  readonly pathOrInlineDv: string;
  readonly offset?: number | null;
  readonly sizeInBytes: number;
}

export interface FileAction {
  readonly path: string;
  readonly size: number;
  readonly modificationTime?: number;
  readonly partitionValues?: Readonly<Record<string, string | null>> | null;
  readonly stats?: string | null;
  readonly deletionVector?: DeletionVector | null;
}

/** The actions that planning reads. Each line of a commit has one. */
export interface Actions {
  readonly protocol: DeltaProtocol;
  readonly metaData: MetaData;
  readonly add: FileAction;
  readonly remove: FileAction;
  readonly sidecar: { readonly path: string };
  readonly commitInfo: { readonly inCommitTimestamp?: number };
}

const NEWLINE = 10;

/** A commit, or a checkpoint in JSON. */
export class ActionFile {
  constructor(
    readonly path: Path,
    private readonly bytes: Buffer,
  ) {
    if (bytes.length === 0) throw damagedTable(path, "it is empty");
  }

  /** The actions of one kind, in order. Other lines are not parsed. */
  all<Kind extends keyof Actions>(kind: Kind): Actions[Kind][] {
    const { bytes } = this;
    const found: Actions[Kind][] = [];
    for (let at, end = 0; (at = bytes.indexOf(`"${kind}"`, end)) >= 0;) {
      end = bytes.indexOf(NEWLINE, at) + 1 || bytes.length;
      const action = this.line(bytes.lastIndexOf(NEWLINE, at) + 1, end)?.[kind];
      if (action) found.push(action as Actions[Kind]);
    }
    return found;
  }

  /** Visits the added and removed files, from the last line to the first. */
  forEachFile(visit: (action: FileAction, isAdded: boolean) => void): void {
    for (let end = this.bytes.length, start; end > 0; end = start - 1) {
      start = this.bytes.lastIndexOf(NEWLINE, end - 1) + 1;
      const { add, remove } = this.line(start, end) ?? {};
      const action = add ?? remove;
      if (!action) continue;
      if (typeof action.path !== "string" || action.path === "") throw this.damageAt(start, "names no file");
      if (add && !(Number.isSafeInteger(add.size) && add.size >= 0))
        throw this.damageAt(start, `gives a file the size ${JSON.stringify(add.size)?.slice(0, 40)}`);
      visit(action, action === add);
    }
  }

  private line(start: number, end: number): Partial<Actions> | undefined {
    try {
      const text = this.bytes.toString("utf8", start, end).trim();
      if (text === "") return undefined;
      if (text.startsWith("{")) return JSON.parse(text) as Partial<Actions>;
    } catch {
      // Reported below.
    }
    throw this.damageAt(start, "is cut short, or is not an action in JSON");
  }

  private damageAt(start: number, problem: string): Error {
    const line = this.bytes.subarray(0, start).reduce((count, byte) => count + Number(byte === NEWLINE), 1);
    return damagedTable(this.path, `line ${line} ${problem}`);
  }
}
