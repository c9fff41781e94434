import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.spark.Partition;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.FilePartition;
import scala.jdk.javaapi.CollectionConverters;

/** A local Spark with Hudi, which is released for an older Spark than the other formats. It answers as Tables does. */
public class Hudi {
  static class Request {
    /** A query, whose rows are written to the table at the path that the setting `path` gives. */
    String sql;

    String[] paths;
    String where;
    /** Keys that begin with "spark." are the session's; the others are the writer's or the reader's options. */
    Map<String, String> settings = Map.of();
  }

  public static void main(String[] args) throws Exception {
    SparkSession.Builder builder =
        LocalSpark.builder(args[0])
            .config("spark.sql.extensions", "org.apache.spark.sql.hudi.HoodieSparkSessionExtension")
            .config("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
            .config("spark.kryo.registrator", "org.apache.spark.HoodieSparkKryoRegistrar");
    LocalSpark.serve(builder, Request.class, Hudi::answer);
    // Hudi leaves threads behind.
    System.exit(0);
  }

  static Object answer(SparkSession spark, Request request) {
    request.settings.forEach((key, value) -> {
      if (key.startsWith("spark.")) spark.conf().set(key, value);
    });
    try {
      return request.sql == null ? Map.of("partitions", scan(spark, request)) : write(spark, request);
    } catch (Exception refusal) {
      Throwable cause = refusal;
      while (cause.getCause() != null) cause = cause.getCause();
      return Map.of("refusal", refusal + "\n" + cause);
    }
  }

  static Object write(SparkSession spark, Request request) {
    spark.sql(request.sql).write().format("hudi").options(request.settings)
        .option("hoodie.embed.timeline.server", "false")
        .option("hoodie.write.markers.type", "DIRECT")
        .mode("append").save();
    return Map.of("rows", List.of());
  }

  static List<Object> scan(SparkSession spark, Request request) {
    var table = spark.read().format("hudi").options(request.settings).load(request.paths[0]);
    var plan = (request.where == null ? table : table.where(request.where)).queryExecution().sparkPlan();
    List<Object> partitions = new ArrayList<>();
    for (SparkPlan leaf : CollectionConverters.asJava(plan.collectLeaves())) {
      if (leaf.nodeName().equals("LocalTableScan")) continue;
      for (Partition partition : ((FileSourceScanExec) leaf).inputRDD().partitions()) {
        partitions.add(
            Arrays.stream(((FilePartition) partition).files())
                .map(part -> Map.of("path", part.toPath().toString(), "start", part.start(), "length", part.length()))
                .toList());
      }
    }
    return partitions;
  }
}
