// The statements that would compact what a survey found. They are printed, and never run.
import { formatBytes, formatCount, plural } from "../../core/support/format.js";
import { COMPACTIONS } from "../../tables/compaction.js";
import { fitsBackticks, sqlComment, sqlName, sqlString } from "../../tables/sql.js";
import type { NameKind } from "../name-kinds.js";
import type { RankedTable, Survey } from "./survey.js";
import type { Table } from "./table-tally.js";
import type { Warehouse } from "./warehouse.js";

/** A catalog's table for the moment of one rewrite. Spark refuses to make it in a directory that holds anything. */
const SCRATCH_TABLE = "splitwright_rewrite";
/** Its name hides it from readers, and from the next survey. */
const NEW_FILES = "_compacted";
const GLOB_CHARACTER = /[\\*?[\]{}]/g;
/** Spark's writers put their codec before the format in a file's name. */
const CODEC_IN_NAME = /\.(zstd|gz|lz4|zlib|snappy)\.(?:parquet|orc)$/;

export function* scriptFor(survey: Survey, tables: readonly RankedTable[]): Generator<string> {
  const { fileSize } = survey.totals;
  const small = formatBytes(survey.parts.rule.smallBelow);
  yield comments(
    tables.length === 0
      ? `No table is worth compacting into files of ${formatBytes(fileSize)}.`
      : `These join the files under ${small} into files of up to ${formatBytes(fileSize)}, in ${plural(tables.length, "table")}.`,
    ...(tables.length > 0 ? ["Read them first, and fill in each blank between angle brackets."] : []),
  );
  for (const table of tables) {
    yield "\n";
    yield* statementsFor(survey, table);
  }
}

/** The first piece has the comments, and each of the others can be run by itself once those before it have been. */
export function* statementsFor(survey: Survey, ranked: RankedTable): Generator<string> {
  const { table, tasks, tasksIfCompacted, bytesToRewrite } = ranked;
  const { warehouse, rule } = survey.parts;
  const { owner, note } = survey.describe(ranked);
  const path = placeOf(warehouse, table.directory);
  const { format, rewrites, partitions } = table;
  const facts = [
    format?.kind ?? "plain files",
    ...(owner === null ? [] : [`owned by ${owner}`]),
    ...(bytesToRewrite > 0
      ? [
          `${plural(tasks, "task")} now and ${formatCount(tasksIfCompacted)} after`,
          `${formatBytes(bytesToRewrite)} to rewrite`,
        ]
      : []),
  ];
  const head = comments(`${path}: ${facts.join(", ")}.`, ...(note === null ? [] : [note]));
  if (table.doubt !== undefined) return yield head;
  const compaction = format && COMPACTIONS[format.name];
  if (compaction === undefined) return yield* plainRewrites(survey, table, head);
  yield head + (format?.name === "hive" ? comments("Run these in Hive, and not in Spark.") : "");
  const target = {
    path,
    fileBytes: rule.fileBytes,
    smallBytes: rule.smallBelow,
    partitions: rewrites.map(
      ({ partition }) => partitions?.[partition] ?? compaction.partitionAt(warehouse.pathInTable(partition)),
    ),
  };
  for (const statement of compaction.statements(target)) yield `${statement}\n`;
}

/** Some tools list names without their bucket, or relative to what was listed. Spark would look for them elsewhere. */
function placeOf({ directories, inventory }: Warehouse, directory: number): string {
  const path = directories.pathOf(directory);
  const lacksRoot =
    path[0] === "/" && inventory.notes.some(({ code }) => code === "NO_BUCKET" || code === "NO_STORE");
  return lacksRoot ? `<root of the listing>${path}` : path;
}

function comments(...lines: string[]): string {
  return lines.map((line) => `${sqlComment(line)}\n`).join("");
}

/**
 * A statement for each directory. One for the whole table would have Spark spell the partitions' names anew, and
 * so turn `n=007` into `n=7`.
 */
function* plainRewrites(
  survey: Survey,
  { directory: table, rewrites }: Table,
  head: string,
): Generator<string> {
  const { warehouse, rule } = survey.parts;
  const { inventory } = warehouse;
  const target = placeOf(warehouse, table)
    .replace(/\/[^/]*$/, (name) => `/${NEW_FILES}${name}`)
    .replace(/\/$/, "");
  const writings = rewrites.map(({ kind, listedModel }) =>
    writingOf(rule.names.numbered(kind), inventory.name(listedModel)),
  );
  const formats = new Set(writings.map(({ format }) => format));
  yield (
    head +
    comments(
      `These only read the table. They write its small files anew under ${unlikeGlob(target)}.`,
      `A reader whose glob matches ${NEW_FILES} may read them too, so do not leave them there.`,
      "Stop its writers first. Afterwards, in each directory that is read below, put the new files in place of the",
      `data files under ${plural(rule.smallBelow, "byte")}, and leave all else. This is not for a bucketed table.`,
      ...(formats.has("text") ? ["Each line is taken for a record, and no line for a header."] : []),
    )
  );
  // Otherwise Spark takes the columns of one file, and drops those that only others have.
  for (const format of ["parquet", "orc"])
    if (formats.has(format)) yield `SET spark.sql.${format}.mergeSchema=true;\n`;
  for (const [at, { directory, newFiles }] of rewrites.entries()) {
    const { format, compression } = writings[at];
    const place = unlikeGlob([target, warehouse.pathInTable(directory)].filter(Boolean).join("/"));
    const pattern = placeOf(warehouse, directory).replace(GLOB_CHARACTER, "\\$&");
    const source = `${format}.${sqlName(pattern)}`;
    yield `CREATE TABLE ${SCRATCH_TABLE} USING ${format}${compression ? ` OPTIONS (compression '${compression}')` : ""}
  LOCATION ${sqlString(place)}
  AS SELECT /*+ ${newFiles === 1 ? "COALESCE" : "REPARTITION"}(${newFiles}) */ *
  FROM ${fitsBackticks(pattern) ? source : `IDENTIFIER(${sqlString(source)})`}
  WHERE _metadata.file_size < ${rule.smallBelow};
DROP TABLE ${SCRATCH_TABLE};\n`;
  }
}

/** Spark writes to a table's location as it is spelled, and then looks for it as a glob. */
function unlikeGlob(path: string): string {
  return path.replace(
    GLOB_CHARACTER,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

/** Only the user knows whether other files, such as CSV, have headers or records of several lines. */
function writingOf(
  { format, codec, isLines }: NameKind,
  name: string,
): { format: string; compression?: string } {
  if (format === "parquet" || format === "orc" || format === "avro") {
    const inner = CODEC_IN_NAME.exec(name)?.[1];
    return { format, compression: inner === "gz" ? "gzip" : inner };
  }
  const compression = codec && ["gzip", "bzip2", "deflate"].includes(codec.name) ? codec.name : undefined;
  // An engine writes JSON a record to a line. Anything else may spread one over many, which a shuffle would tear apart.
  const mayBeSpread = /\.json(\.\w+)?$/i.test(name) && !name.startsWith("part-");
  return { format: isLines && !mayBeSpread ? "text" : "<format>", compression };
}
