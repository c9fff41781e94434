// Writes test/fixtures/tables: a small file from each format's own writer, and the rows that its own reader gives
// each piece of it. Run it with `npx tsx test/engines/formats/record.ts`.
import { rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { packageFile } from "../../../src/support/package-file.js";
import { askPeer } from "../peers.js";

const PIECES = 7;
const directory = packageFile("test/fixtures/tables");
const units = [40, 40, 40, 9];

const files = [
  { name: "four-groups.parquet", format: "parquet", codec: "SNAPPY", units },
  { name: "one-group.parquet", format: "parquet", codec: "SNAPPY", units: [300] },
  { name: "no-rows.parquet", format: "parquet", codec: "SNAPPY", units: [] },
  ...["NONE", "ZLIB", "SNAPPY", "LZ4", "ZSTD"].map((codec) => ({
    name: `${codec.toLowerCase()}.orc`,
    format: "orc",
    codec,
    units,
  })),
  { name: "deflate.avro", format: "avro", codec: "deflate", units },
  { name: "plain.seq", format: "sequence", variant: "NONE", units },
  { name: "block.seq", format: "sequence", variant: "BLOCK", units },
].map((file) => ({ ...file, path: join(directory, file.name) }));
const encrypted = { format: "parquet", codec: "SNAPPY", variant: "footer", units: [3] };

rmSync(directory, { recursive: true, force: true });
await askPeer("formats", "Formats", [...files, { ...encrypted, path: join(directory, "encrypted.parquet") }]);
const questions = files.map(({ path, format }) => {
  const edge = (piece: number) => Math.floor((statSync(path).size * piece) / PIECES);
  const splits = Array.from({ length: PIECES }, (_, piece) => [edge(piece), edge(piece + 1) - edge(piece)]);
  return { path, format, splits };
});
const rows = await askPeer("formats", "Formats", questions);
const lines = files.map(({ name, format }, file) =>
  JSON.stringify({ name, format, splits: questions[file].splits, rows: rows[file] }),
);
writeFileSync(join(directory, "rows.jsonl"), `${lines.join("\n")}\n`);
