package splitwright;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;

/**
 * Answers one JSON request a line. A request's "op" names a class of this package that implements
 * {@link Operation}, and its other members fill that class's fields.
 */
public final class Oracle {
  public interface Operation {
    /** Anything that Gson can write. */
    Object answer() throws Exception;
  }

  private static final Gson GSON = new GsonBuilder().disableHtmlEscaping().serializeSpecialFloatingPointValues().create();

  public static void main(String[] args) throws Exception {
    PrintStream replies = new PrintStream(System.out, false, StandardCharsets.UTF_8);
    System.setOut(System.err);
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = requests.readLine()) != null; ) {
      JsonObject request = JsonParser.parseString(line).getAsJsonObject();
      Class<? extends Operation> type =
          Class.forName("splitwright." + request.get("op").getAsString()).asSubclass(Operation.class);
      replies.println(GSON.toJson(outcomeOf(GSON.fromJson(request, type))));
      replies.flush();
    }
    System.exit(0);
  }

  /** {"value": ...}, or {"error": {"class", "message"}} when Hadoop throws. */
  static Map<String, Object> outcomeOf(Operation operation) {
    Map<String, Object> outcome = new HashMap<>();
    try {
      outcome.put("value", operation.answer());
    } catch (Exception | StackOverflowError | OutOfMemoryError thrown) {
      outcome.put("error", Map.of("class", thrown.getClass().getName(), "message", String.valueOf(thrown.getMessage())));
    }
    return outcome;
  }
}
