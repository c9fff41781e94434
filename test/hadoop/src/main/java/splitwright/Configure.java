package splitwright;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.mapred.JobConf;

/** Runs steps, each a method name and its arguments, on one Configuration. Numbers travel as text. */
final class Configure implements Oracle.Operation {
  static {
    // These register their deprecated keys and default resources when they load.
    new JobConf();
    new HdfsConfiguration();
  }

  boolean defaults;
  List<String[]> steps;
  private transient Configuration conf;

  @Override
  public Object answer() {
    conf = new Configuration(defaults);
    return steps.stream().map(step -> Oracle.outcomeOf(() -> run(step))).toList();
  }

  private Object run(String[] step) throws Exception {
    String key = step.length > 1 ? step[1] : null;
    String value = step.length > 2 ? step[2] : null;
    switch (step[0]) {
      case "addResource" -> conf.addResource(new Path(key));
      case "addXml" -> conf.addResource(new ByteArrayInputStream(key.getBytes(StandardCharsets.UTF_8)), value);
      case "set" -> conf.set(key, value, step.length > 3 ? step[3] : null);
      case "setIfUnset" -> conf.setIfUnset(key, value);
      case "unset" -> conf.unset(key);
      case "reload" -> conf.reloadConfiguration();
      case "copy" -> conf = new Configuration(conf);
      case "readFields" -> conf.readFields(new DataInputStream(new ByteArrayInputStream(Base64.getDecoder().decode(key))));
      default -> {
        return read(step[0], key, value);
      }
    }
    return null;
  }

  private Object read(String method, String key, String fallback) throws Exception {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    return switch (method) {
      case "get" -> fallback == null ? conf.get(key) : conf.get(key, fallback);
      case "getRaw" -> conf.getRaw(key);
      case "getTrimmed" -> conf.getTrimmed(key);
      case "getInt" -> String.valueOf(conf.getInt(key, Integer.parseInt(fallback)));
      case "getLong" -> String.valueOf(conf.getLong(key, Long.parseLong(fallback)));
      case "getLongBytes" -> String.valueOf(conf.getLongBytes(key, Long.parseLong(fallback)));
      case "getDouble" -> String.valueOf(conf.getDouble(key, Double.parseDouble(fallback)));
      case "getTimeDuration" -> String.valueOf(conf.getTimeDuration(key, Long.parseLong(fallback), java.util.concurrent.TimeUnit.MILLISECONDS));
      case "getBoolean" -> conf.getBoolean(key, Boolean.parseBoolean(fallback));
      case "getStrings" -> conf.getStrings(key);
      case "getTrimmedStrings" -> conf.getTrimmedStrings(key);
      case "sources" -> conf.getPropertySources(key);
      case "finals" -> {
        conf.size();
        yield new TreeSet<>(conf.getFinalParameters());
      }
      case "entries" -> {
        Map<String, String> entries = new TreeMap<>();
        conf.forEach(entry -> entries.put(entry.getKey(), entry.getValue()));
        yield entries;
      }
      case "writeXml" -> {
        conf.writeXml(bytes);
        yield bytes.toString(StandardCharsets.UTF_8);
      }
      case "write" -> {
        conf.write(new DataOutputStream(bytes));
        yield Base64.getEncoder().encodeToString(bytes.toByteArray());
      }
      default -> throw new AssertionError("no step " + method);
    };
  }
}
