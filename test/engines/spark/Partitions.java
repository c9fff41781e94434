import com.google.gson.Gson;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.spark.Partition;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.FilePartition;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.functions;

/** Answers each line of JSON with the partitions of a local Spark's scan, or with the reason why Spark refuses. */
public class Partitions {
  static class Request {
    List<ListedFiles.File> files;
    String[] paths;
    String format = "text";
    /** Keys that begin with "spark." are the session's; the others are the reader's options. */
    Map<String, String> settings;
    /** Whether to run the scan too, and count each partition's rows. */
    boolean rows;
  }

  public static void main(String[] args) throws Exception {
    SparkSession spark =
        SparkSession.builder()
            .master("local[1]")
            .config("spark.hadoop.fs.hdfs.impl", ListedFiles.class.getName())
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.ui.enabled", "false")
            .config("spark.sql.sources.parallelPartitionDiscovery.threshold", "1000000")
            .config("spark.sql.codegen.wholeStage", "false")
            .config("spark.log.level", "OFF")
            .getOrCreate();
    Gson gson = new Gson();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      Request request = gson.fromJson(line, Request.class);
      ListedFiles.serve(request.files);
      Object answer;
      try {
        answer = Map.of("partitions", scan(spark, request));
      } catch (Exception | AssertionError refusal) {
        answer = Map.of("refusal", String.valueOf(refusal.getMessage()));
      }
      for (String key : request.settings.keySet()) spark.conf().unset(key);
      System.out.println(gson.toJson(answer));
    }
    spark.stop();
  }

  static List<Object> scan(SparkSession spark, Request request) {
    var reader = spark.read().format(request.format);
    request.settings.forEach(
        (key, value) -> {
          if (key.startsWith("spark.")) spark.conf().set(key, value);
          else reader.option(key, value);
        });
    Dataset<Row> table = (request.rows ? reader.schema("n0 long") : reader).load(request.paths);
    Partition[] partitions = table.queryExecution().toRdd().partitions();
    long[] rows = new long[partitions.length];
    if (request.rows) {
      for (Row row : table.select(functions.spark_partition_id()).collectAsList()) rows[row.getInt(0)]++;
    }
    List<Object> answer = new ArrayList<>();
    for (Partition partition : partitions) {
      List<Object> parts = new ArrayList<>();
      for (PartitionedFile part : ((FilePartition) partition).files()) {
        parts.add(Map.of("path", part.toPath().toString(), "start", part.start(), "length", part.length()));
      }
      answer.add(request.rows ? Map.of("parts", parts, "rows", rows[partition.index()]) : Map.of("parts", parts));
    }
    return answer;
  }
}
