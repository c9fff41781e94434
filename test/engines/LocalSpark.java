import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.function.BiFunction;
import org.apache.spark.sql.SparkSession;

/** What the peers of the table formats share: a quiet Spark on loopback, which answers each line of JSON with one. */
public class LocalSpark {
  static SparkSession.Builder builder(String warehouse) {
    return SparkSession.builder()
        .master("local[1]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .config("spark.log.level", "OFF")
        .config("spark.sql.codegen.wholeStage", "false")
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.sql.warehouse.dir", warehouse + "/spark-warehouse");
  }

  /** Starts Spark, and answers until standard input ends. Whatever else is printed goes to standard error. */
  static <R> void serve(SparkSession.Builder builder, Class<R> type, BiFunction<SparkSession, R, Object> answer)
      throws IOException {
    PrintStream answers = System.out;
    System.setOut(System.err);
    SparkSession spark = builder.getOrCreate();
    Gson gson = new GsonBuilder().serializeNulls().create();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      answers.println(gson.toJson(answer.apply(spark, gson.fromJson(line, type))));
    }
    spark.stop();
  }
}
