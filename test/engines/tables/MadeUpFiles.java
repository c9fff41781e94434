import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Table;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.spark.sql.SparkSession;

/**
 * One commit to an Iceberg table of what Spark's SQL cannot write: huge files, odd split offsets, equality deletes.
 * Each file takes the partition and the statistics of a real one. None exists, which no plan finds out.
 */
class MadeUpFiles {
  static class File {
    /** Counts through the table's files, and wraps around. */
    int like;

    long length;
    Long rows;
    List<Long> offsets;
    /** Makes it an equality delete on these columns. */
    String[] deletesBy;
  }

  String table;
  List<File> files;
  /** Whether the files that the table had are removed. */
  boolean replaces;

  void commit(SparkSession spark) throws Exception {
    Table loaded = Spark3Util.loadIcebergTable(spark, table);
    List<DataFile> real = new ArrayList<>();
    for (FileScanTask task : loaded.newScan().includeColumnStats().planFiles()) real.add(task.file());
    real.sort(Comparator.comparing(DataFile::location));
    if (real.isEmpty()) return;
    OverwriteFiles data = loaded.newOverwrite();
    RowDelta deletes = loaded.newRowDelta();
    if (replaces) real.forEach(data::deleteFile);
    for (File file : files) {
      DataFile like = real.get(file.like % real.size());
      PartitionSpec spec = loaded.specs().get(like.specId());
      String path = like.location().replaceFirst("[^/]*$", UUID.randomUUID() + ".parquet");
      Metrics metrics =
          new Metrics(
              file.rows != null ? file.rows : like.recordCount(),
              like.columnSizes(),
              like.valueCounts(),
              like.nullValueCounts(),
              like.nanValueCounts(),
              like.lowerBounds(),
              like.upperBounds());
      if (file.deletesBy == null) {
        var builder = DataFiles.builder(spec).withPath(path).withFileSizeInBytes(file.length).withMetrics(metrics);
        if (spec.isPartitioned()) builder.withPartition(like.partition());
        data.addFile(builder.withSplitOffsets(file.offsets).build());
      } else {
        int[] ids = new int[file.deletesBy.length];
        for (int at = 0; at < ids.length; at++) ids[at] = loaded.schema().findField(file.deletesBy[at]).fieldId();
        var builder = FileMetadata.deleteFileBuilder(spec).ofEqualityDeletes(ids).withPath(path);
        if (spec.isPartitioned()) builder.withPartition(like.partition());
        deletes.addDeletes(builder.withFileSizeInBytes(file.length).withMetrics(metrics).build());
      }
    }
    (files.get(0).deletesBy == null ? data : deletes).commit();
  }
}
