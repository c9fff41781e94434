import com.google.gson.Gson;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.Partition;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.FilePartition;
import org.apache.spark.sql.execution.datasources.PartitionedFile;

/** Asks a local Spark how it partitions each case of one JSON Lines file, and writes the answers to another. */
public final class RecordPartitions {
  static final class Case {
    List<ListedFiles.File> files;
    Map<String, String> settings;
  }

  public static void main(String[] args) throws IOException {
    Gson gson = new Gson();
    List<String> answers = new ArrayList<>();
    for (String line : Files.readAllLines(Paths.get(args[0]))) {
      answers.add(gson.toJson(new TreeMap<>(record(gson.fromJson(line, Case.class)))));
    }
    Files.write(Paths.get(args[1]), answers);
  }

  private static Map<String, Object> record(Case input) {
    ListedFiles.serve(input.files);
    SparkSession.Builder builder = SparkSession.builder()
        .config("spark.hadoop.fs.listed.impl", ListedFiles.class.getName())
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .config("spark.sql.sources.parallelPartitionDiscovery.threshold", "1000000");
    input.settings.forEach(builder::config);
    SparkSession spark = builder.getOrCreate();
    String[] paths = input.files.stream().map(file -> file.path).toArray(String[]::new);
    List<Object> partitions = new ArrayList<>();
    for (Partition partition : spark.read().text(paths).queryExecution().toRdd().partitions()) {
      List<Object> parts = new ArrayList<>();
      for (PartitionedFile part : ((FilePartition) partition).files()) {
        parts.add(List.of(Arrays.asList(paths).indexOf(part.filePath().toString()), part.start(), part.length()));
      }
      partitions.add(new TreeMap<>(Map.of("parts", parts, "hosts", ((FilePartition) partition).preferredLocations())));
    }
    String version = spark.version();
    spark.stop();
    return Map.of("spark", version, "files", input.files, "settings", input.settings, "partitions", partitions);
  }
}
