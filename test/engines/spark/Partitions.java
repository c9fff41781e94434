import com.google.gson.Gson;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.spark.Partition;
import org.apache.spark.SparkContext;
import org.apache.spark.rdd.HadoopPartition;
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
    /** A data source, or "sc.textFile". */
    String format = "text";
    /** Keys that begin with "spark." are the session's; the others are the reader's options. */
    Map<String, String> settings;
    /** Whether to run the scan too, and count each partition's rows. */
    boolean rows;
  }

  public static void main(String[] args) throws Exception {
    // Some releases log to standard output.
    PrintStream answers = System.out;
    System.setOut(System.err);
    SparkSession spark =
        SparkSession.builder()
            .master("local[1]")
            .config("spark.hadoop.fs.hdfs.impl", ListedFiles.class.getName())
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.ui.enabled", "false")
            .config("spark.sql.sources.parallelPartitionDiscovery.threshold", "1000000")
            .config("spark.sql.codegen.wholeStage", "false")
            .getOrCreate();
    spark.sparkContext().setLogLevel("OFF");
    Gson gson = new Gson();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      Request request = gson.fromJson(line, Request.class);
      ListedFiles.serve(request.files);
      Object answer;
      try {
        boolean isRdd = request.format.equals("sc.textFile");
        answer = Map.of("partitions", isRdd ? textFile(spark.sparkContext(), request) : scan(spark, request));
      } catch (Exception | AssertionError refusal) {
        answer = Map.of("refusal", String.valueOf(refusal.getMessage()));
      }
      answers.println(gson.toJson(answer));
    }
    spark.stop();
  }

  static List<Object> textFile(SparkContext context, Request request) {
    Map<String, String> settings = request.settings;
    settings.forEach(
        (key, value) -> {
          if (key.startsWith("spark.")) context.conf().set(key, value);
          else context.hadoopConfiguration().set(key, value);
        });
    try {
      int least = Integer.parseInt(settings.getOrDefault("minPartitions", "" + context.defaultMinPartitions()));
      List<Object> answer = new ArrayList<>();
      for (Partition partition : context.textFile(String.join(",", request.paths), least).partitions()) {
        FileSplit split = (FileSplit) ((HadoopPartition) partition).inputSplit().value();
        answer.add(Map.of("parts", List.of(part(split.getPath(), split.getStart(), split.getLength()))));
      }
      return answer;
    } finally {
      for (String key : settings.keySet()) {
        context.conf().remove(key);
        context.hadoopConfiguration().unset(key);
      }
    }
  }

  static List<Object> scan(SparkSession spark, Request request) {
    try {
      return partitionsOf(load(spark, request), request);
    } finally {
      for (String key : request.settings.keySet()) spark.conf().unset(key);
    }
  }

  static Dataset<Row> load(SparkSession spark, Request request) {
    var reader = spark.read().format(request.format);
    request.settings.forEach(
        (key, value) -> {
          if (key.startsWith("spark.")) spark.conf().set(key, value);
          else reader.option(key, value);
        });
    boolean hasOwnSchema = List.of("text", "binaryFile").contains(request.format);
    return (hasOwnSchema ? reader : reader.schema("n0 long")).load(request.paths);
  }

  static List<Object> partitionsOf(Dataset<Row> table, Request request) {
    Partition[] partitions = table.queryExecution().toRdd().partitions();
    long[] rows = new long[partitions.length];
    if (request.rows) {
      for (Row row : table.select(functions.spark_partition_id()).collectAsList()) rows[row.getInt(0)]++;
    }
    List<Object> answer = new ArrayList<>();
    for (Partition partition : partitions) {
      List<Object> parts = new ArrayList<>();
      for (PartitionedFile part : ((FilePartition) partition).files()) {
        parts.add(part(new Path(URI.create(part.filePath().toString())), part.start(), part.length()));
      }
      answer.add(request.rows ? Map.of("parts", parts, "rows", rows[partition.index()]) : Map.of("parts", parts));
    }
    return answer;
  }

  static Object part(Path path, long start, long length) {
    return Map.of("path", path.toString(), "start", start, "length", length);
  }
}
