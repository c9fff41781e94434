import static org.apache.iceberg.types.Types.NestedField.optional;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.CombinedScanTask;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestWriter;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;

/** For the benchmark: `write DIR FILES` makes a table's metadata, and `plan DIR [LEAST_AMOUNT]` counts its tasks. */
public class TimeIceberg {
  static final int FILES_PER_MANIFEST = 10_000;
  static final int PARTITIONS = 1000;
  static final long MIB = 1 << 20;
  static final Schema SCHEMA =
      new Schema(
          optional(1, "id", Types.LongType.get()),
          optional(2, "part", Types.IntegerType.get()),
          optional(3, "ts", Types.TimestampType.withZone()),
          optional(4, "name", Types.StringType.get()),
          optional(5, "amount", Types.DoubleType.get()));

  public static void main(String[] args) throws Exception {
    HadoopTables tables = new HadoopTables(new Configuration());
    if (args[0].equals("write")) {
      write(tables, args[1], Integer.parseInt(args[2]));
      return;
    }
    TableScan scan = tables.load(args[1]).newScan();
    if (args.length > 2) scan = scan.filter(Expressions.greaterThan("amount", Double.parseDouble(args[2])));
    long tasks = 0;
    try (var planned = scan.planTasks()) {
      for (CombinedScanTask task : planned) tasks++;
    }
    System.out.println(tasks);
  }

  static void write(HadoopTables tables, String directory, int files) throws Exception {
    PartitionSpec spec = PartitionSpec.builderFor(SCHEMA).identity("part").build();
    Table table = tables.create(SCHEMA, spec, Map.of("commit.manifest-merge.enabled", "false"), directory);
    Random random = new Random(1);
    AppendFiles append = table.newFastAppend();
    for (int first = 0; first < files; first += FILES_PER_MANIFEST) {
      String path = directory + "/metadata/" + new UUID(random.nextLong(), random.nextLong()) + "-m0.avro";
      ManifestWriter<DataFile> writer = ManifestFiles.write(2, spec, table.io().newOutputFile(path), null);
      for (int file = first; file < Math.min(files, first + FILES_PER_MANIFEST); file++) {
        writer.add(dataFile(spec, directory, file, (int) ((long) file * PARTITIONS / files), random));
      }
      writer.close();
      append.appendManifest(writer.toManifestFile());
    }
    append.commit();
  }

  /** Of up to 200 MiB, in row groups of 128 MiB, with statistics on every column. */
  static DataFile dataFile(PartitionSpec spec, String directory, long file, int part, Random random) {
    long length = MIB + (long) (random.nextDouble() * 199 * MIB);
    long rows = length / 100;
    long time = 1_767_225_600_000_000L + file * 1_000_000;
    double amount = random.nextDouble() * 1000;
    Object[] lowest = {file * 3_000_000, part, time, "a" + random.nextInt(1 << 20), amount / 2};
    Object[] highest = {file * 3_000_000 + rows, part, time + 999_999, "z" + random.nextInt(1 << 20), amount};
    Map<Integer, Long> sizes = new HashMap<>(), values = new HashMap<>(), nulls = new HashMap<>();
    Map<Integer, ByteBuffer> lower = new HashMap<>(), upper = new HashMap<>();
    for (int id = 1; id <= 5; id++) {
      sizes.put(id, length / 6 + random.nextInt(1 << 16));
      values.put(id, rows);
      nulls.put(id, id == 4 ? random.nextInt(1000) : 0L);
      lower.put(id, Conversions.toByteBuffer(SCHEMA.findType(id), lowest[id - 1]));
      upper.put(id, Conversions.toByteBuffer(SCHEMA.findType(id), highest[id - 1]));
    }
    List<Long> offsets = new ArrayList<>();
    for (long offset = 4; offset < length; offset += 128 * MIB - 4096) offsets.add(offset);
    String name = "00000-" + file % 200 + "-" + new UUID(random.nextLong(), random.nextLong()) + "-0-00001.parquet";
    return DataFiles.builder(spec)
        .withPath(directory + "/data/part=" + part + "/" + name)
        .withPartitionPath("part=" + part)
        .withFormat(FileFormat.PARQUET)
        .withFileSizeInBytes(length)
        .withMetrics(new Metrics(rows, sizes, values, nulls, Map.of(5, 0L), lower, upper))
        .withSplitOffsets(offsets)
        .build();
  }
}
