import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ScanTaskGroup;
import org.apache.spark.Partition;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.FilePartition;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.streaming.Trigger;
import scala.jdk.javaapi.CollectionConverters;

/**
 * A local Spark with Iceberg and Delta. It answers each line of JSON with the rows of a statement, with the
 * partitions of a scan, or with the reason why Spark refuses. The catalog `ice` keeps its tables under the argument.
 */
public class Tables {
  static class Request {
    /** A statement to run. Without it, the request is for a scan. */
    String sql;

    /** A commit to make in its place. */
    MadeUpFiles makeUp;

    /** A directory of Parquet files to copy to `paths[0]` by a stream, in one batch for each file. */
    String streamFrom;

    String[] partitionBy;
    String format;
    String[] paths;
    String where;
    /** Keys that begin with "spark." are the session's, for this request; the others are the reader's options. */
    Map<String, String> settings = Map.of();
  }

  static boolean hasWritten;

  public static void main(String[] args) throws Exception {
    // With its pool of threads, Iceberg plans one snapshot differently each time.
    System.setProperty("iceberg.scan.plan-in-worker-pool", "false");
    SparkSession.Builder builder =
        LocalSpark.builder(args[0])
            .config(
                "spark.sql.extensions",
                "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions,"
                    + "io.delta.sql.DeltaSparkSessionExtension")
            .config("spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog");
    // Spark loads an Iceberg table by its path through `default_iceberg`.
    for (String catalog : List.of("spark.sql.catalog.ice", "spark.sql.catalog.default_iceberg")) {
      builder
          .config(catalog, "org.apache.iceberg.spark.SparkCatalog")
          .config(catalog + ".type", "hadoop")
          .config(catalog + ".cache-enabled", "false")
          .config(catalog + ".warehouse", args[0]);
    }
    LocalSpark.serve(builder, Request.class, Tables::answer);
  }

  static Object answer(SparkSession spark, Request request) {
    // Delta's cache would keep the files in the writer's order, which no reader sees.
    if (hasWritten && request.sql == null) DeltaLog.clearCache();
    hasWritten = request.sql != null;
    Map<String, String> before = CollectionConverters.asJava(spark.conf().getAll());
    List<String> keys = request.settings.keySet().stream().filter(key -> key.startsWith("spark.")).toList();
    try {
      for (String key : keys) spark.conf().set(key, request.settings.get(key));
      if (request.makeUp != null) {
        request.makeUp.commit(spark);
        return Map.of();
      }
      if (request.streamFrom != null) return stream(spark, request);
      return request.sql != null ? Map.of("rows", rows(spark, request)) : Map.of("partitions", scan(spark, request));
    } catch (Exception | AssertionError refusal) {
      return Map.of("refusal", String.valueOf(refusal));
    } finally {
      for (String key : keys) {
        if (before.containsKey(key)) spark.conf().set(key, before.get(key));
        else if (spark.conf().getAll().contains(key)) spark.conf().unset(key);
      }
    }
  }

  static Object stream(SparkSession spark, Request request) throws Exception {
    spark.readStream().schema(spark.read().parquet(request.streamFrom).schema())
        .option("maxFilesPerTrigger", 1).parquet(request.streamFrom)
        .writeStream().partitionBy(request.partitionBy).trigger(Trigger.AvailableNow())
        .option("checkpointLocation", request.paths[0] + "-checkpoint")
        .start(request.paths[0]).awaitTermination();
    return Map.of();
  }

  /** Values are given as text, so that 64-bit ids keep their digits. */
  static List<Object> rows(SparkSession spark, Request request) {
    List<Object> rows = new ArrayList<>();
    for (Row row : spark.sql(request.sql).collectAsList()) {
      List<String> values = new ArrayList<>();
      for (int at = 0; at < row.size(); at++) values.add(row.isNullAt(at) ? null : row.get(at).toString());
      rows.add(values);
    }
    return rows;
  }

  static List<Object> scan(SparkSession spark, Request request) throws Exception {
    var reader = spark.read().format(request.format);
    request.settings.forEach(
        (key, value) -> {
          if (!key.startsWith("spark.")) reader.option(key, value);
        });
    Dataset<Row> table = request.paths.length == 1 ? reader.load(request.paths[0]) : reader.load(request.paths);
    if (request.where != null) table = table.where(request.where);
    List<Object> partitions = new ArrayList<>();
    // A filter that can never hold leaves no scan in the plan.
    for (SparkPlan leaf : CollectionConverters.asJava(table.queryExecution().sparkPlan().collectLeaves())) {
      if (leaf instanceof FileSourceScanExec files) {
        for (Partition partition : files.inputRDD().partitions()) partitions.add(parts((FilePartition) partition));
      } else if (leaf instanceof BatchScanExec batch) {
        for (InputPartition partition : CollectionConverters.asJava(batch.inputPartitions())) {
          partitions.add(icebergParts(partition));
        }
      }
    }
    return partitions;
  }

  static List<Object> parts(FilePartition partition) {
    List<Object> parts = new ArrayList<>();
    for (PartitionedFile part : partition.files()) {
      parts.add(Map.of("path", part.toPath().toString(), "start", part.start(), "length", part.length()));
    }
    return parts;
  }

  static List<Object> icebergParts(InputPartition partition) throws Exception {
    Method taskGroup = partition.getClass().getMethod("taskGroup");
    taskGroup.setAccessible(true);
    List<Object> parts = new ArrayList<>();
    for (Object each : ((ScanTaskGroup<?>) taskGroup.invoke(partition)).tasks()) {
      FileScanTask task = (FileScanTask) each;
      String path = new org.apache.hadoop.fs.Path(task.file().location()).toString();
      parts.add(Map.of("path", path, "start", task.start(), "length", task.length()));
    }
    return parts;
  }
}
