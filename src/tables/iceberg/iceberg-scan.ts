// From a table's metadata to its live data files, in the order in which Iceberg plans them on one thread.
import type { InventoryBuilder } from "../../core/inventory/builder.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { formatCount } from "../../core/support/format.js";
import { javaStringHash } from "../../core/support/java-text.js";
import { bindFilter } from "../filter/bind.js";
import { sessionTimeZone } from "../filter/session-zone.js";
import { parseFilter } from "../filter/parse.js";
import type { ScanRequest, TableState } from "../log-reader.js";
import { damagedTable } from "../table-store.js";
import { DeleteIndex } from "./deletes.js";
import type { ManifestEntry } from "./entry.js";
import { IcebergProperty } from "../../core/tables/iceberg/iceberg-format.js";
import { blamed, ManifestReader, type Manifest } from "./manifests.js";
import { chooseSnapshot, readMetadata, type Snapshot } from "./metadata.js";
import { Places } from "./places.js";
import { IcebergPruner } from "./pruner.js";
import { indexFields } from "./schema.js";
import { partitionValues, transformOf, transformText, type Transform } from "./transforms.js";

export async function scanIceberg(request: ScanRequest): Promise<TableState> {
  const { conf, where, files, observer, onPartition } = request;
  const parsed = where === undefined ? undefined : parseFilter(where);
  const metadata = await readMetadata(request);
  const { file, json, schemas } = metadata;
  const { snapshot, ref, fields: columns } = chooseSnapshot(metadata, request);
  // Old specs and equality deletes may name columns that have been dropped.
  const fields = indexFields([...schemas.values(), columns].flat());
  const specs = new Map(
    Array.from(metadata.specs, ([id, spec]) => [id, spec.map((field) => transformOf(field, fields))]),
  );
  const transformsOf = ({ specId, path }: Manifest): readonly Transform[] => {
    const transforms = specs.get(specId);
    if (transforms === undefined)
      throw damagedTable(file, `it lacks partition spec ${specId}, which ${path} has`);
    return transforms;
  };
  const filter = parsed && bindFilter(parsed, columns, sessionTimeZone(conf));
  if (filter?.zonedColumns.size) request.onZoneUsed();
  const pruner = filter && new IcebergPruner(filter, fields);
  const places = new Places(metadata);
  const reader = new ManifestReader(request.store, (path) => places.locate(path), fields);

  const listed = snapshot ? await manifestsOf(snapshot, reader, places) : [];
  const manifests = await blamed(places.locate(snapshot?.["manifest-list"] ?? file.toString()), () =>
    listed.filter(
      (each) => each.liveFiles !== 0 && (pruner?.keepsManifest(each, transformsOf(each)) ?? true),
    ),
  );
  const eachKept = (
    some: Manifest[],
    use: (entry: ManifestEntry, transforms: readonly Transform[]) => void,
  ): Promise<void> => {
    let done = 0;
    return reader.eachEntry(some, (manifest) => {
      observer.onProgress?.({
        step: "reading manifests",
        done: done++,
        total: some.length,
        unit: "manifests",
      });
      const transforms = transformsOf(manifest);
      const keeps = pruner?.entryTest(transforms);
      return {
        transforms,
        visit: (entry) => void ((keeps === undefined || keeps(entry)) && use(entry, transforms)),
      };
    });
  };

  const deletes = new DeleteIndex(fields);
  await eachKept(
    manifests.filter(({ holdsDeletes }) => holdsDeletes),
    (entry, transforms) => deletes.add(entry, transforms.some(isUsed)),
  );
  const offsets: number[] = [];
  await eachKept(
    inHashSetOrder(manifests.filter(({ holdsDeletes }) => !holdsDeletes)),
    (entry, transforms) => {
      places.addFile(files, entry);
      if (entry.rows >= 0) files.setFact("rows", entry.rows);
      if (areUsable(entry.splitOffsets(offsets), entry.length)) files.setList("splitOffsets", offsets);
      if (!deletes.isEmpty) addDeletes(files, deletes, entry);
      onPartition?.(partitionValues(entry.partition(), transforms));
    },
  );

  const read: string[] = Object.values(IcebergProperty);
  return {
    path: places.root.toString(),
    version: snapshot ? `snapshot ${snapshot["snapshot-id"]}${ref ? ` (${ref})` : ""}` : "no snapshot",
    committed: snapshot?.["timestamp-ms"],
    metadataFile: file.toString(),
    partitionedBy: (specs.get(json["default-spec-id"] ?? 0) ?? []).filter(isUsed).map(transformText),
    properties: Object.fromEntries(
      Object.entries(json.properties ?? {}).filter(([key]) => read.includes(key)),
    ),
    deletes: deletes.used.files > 0 ? deletes.used : undefined,
    pruning: pruner?.pruning(),
  };
}

/** In version 1, a field that has been dropped from a spec stays in it as `void`. */
function isUsed({ name }: Transform): boolean {
  return name !== "void";
}

async function manifestsOf(snapshot: Snapshot, reader: ManifestReader, places: Places): Promise<Manifest[]> {
  const list = snapshot["manifest-list"];
  if (list === undefined) {
    const manifests = [];
    for (const path of snapshot.manifests ?? []) manifests.push(await reader.unlisted(path));
    return manifests;
  }
  if (snapshot["key-id"] !== undefined) {
    throw new SplitwrightError(
      "UNSUPPORTED_TABLE",
      `${places.locate(list)} is encrypted by Iceberg, which is not modelled.`,
      {
        cure: "Ask Spark for its plan.",
      },
    );
  }
  const manifests = await reader.list(list);
  const counted = Number(snapshot.summary?.["total-data-files"]);
  if (manifests.length === 0 && counted > 0)
    throw damagedTable(
      places.locate(list),
      `it lists no manifest, but its Iceberg snapshot has ${formatCount(counted)} files`,
    );
  return manifests;
}

/** Iceberg copies the manifests into a HashSet, which JDK 17 sizes for them at once. */
function inHashSetOrder(manifests: readonly Manifest[]): Manifest[] {
  let bins = 16;
  while (bins < Math.floor(manifests.length / 0.75) + 1) bins *= 2;
  return [...new Map(manifests.map((manifest) => [manifest.path, manifest])).values()]
    .map((manifest) => {
      const hash = (31 + javaStringHash(manifest.path)) | 0;
      return { manifest, bin: (hash ^ (hash >>> 16)) & (bins - 1) };
    })
    .sort((a, b) => a.bin - b.bin)
    .map(({ manifest }) => manifest);
}

/** Otherwise Iceberg cuts the file at its target size. */
function areUsable(offsets: readonly number[], length: number): boolean {
  let last = -1;
  for (const offset of offsets) {
    if (!(offset > last)) return false;
    last = offset;
  }
  return last >= 0 && last < length;
}

function addDeletes(files: InventoryBuilder, deletes: DeleteIndex, entry: ManifestEntry): void {
  deletes.match(entry);
  if (deletes.matched.files === 0) return;
  files.setFact("deleteFiles", deletes.matched.files);
  files.setFact("deleteBytes", deletes.matched.bytes);
}
