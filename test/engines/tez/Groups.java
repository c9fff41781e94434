import com.google.gson.Gson;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.split.TezGroupedSplit;
import org.apache.hadoop.net.CachedDNSToSwitchMapping;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.tez.dag.api.UserPayload;
import org.apache.tez.mapreduce.common.MRInputAMSplitGenerator;
import org.apache.tez.mapreduce.protos.MRRuntimeProtos.MRInputUserPayloadProto;
import org.apache.tez.runtime.api.Event;
import org.apache.tez.runtime.api.InputInitializerContext;
import org.apache.tez.runtime.api.events.InputDataInformationEvent;

/** Answers each line of JSON with the tasks that the split generator of Tez makes for it. */
public class Groups {
  static class Request {
    List<ListedFiles.File> files;
    Map<String, String> settings;
    String api = "mapred";
  }

  static final String SLOTS = "splitwright.tez.slots";
  static final int TASK_MB = 1024;

  /** The racks of the listing. Hadoop's own cache would ask DNS for each host. */
  public static class Racks extends CachedDNSToSwitchMapping {
    static final Map<String, String> OF_HOST = new HashMap<>();

    public Racks() {
      super(null);
    }

    @Override
    public List<String> resolve(List<String> hosts) {
      return hosts.stream().map(host -> OF_HOST.getOrDefault(host, "/default-rack")).toList();
    }
  }

  public static void main(String[] args) throws Exception {
    Gson gson = new Gson();
    JobConf plain = baseConf(new JobConf());
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      Request request = gson.fromJson(line, Request.class);
      JobConf conf = new JobConf(plain);
      request.settings.forEach(conf::set);
      serve(request.files);
      System.out.println(gson.toJson(tasksOf(askTez(request, conf))));
    }
  }

  static List<Object> tasksOf(List<Event> events) throws Exception {
    List<Object> tasks = new ArrayList<>();
    for (Event event : events) {
      if (event instanceof InputDataInformationEvent data) tasks.add(describe(data.getDeserializedUserPayload()));
    }
    return tasks;
  }

  static JobConf baseConf(JobConf conf) {
    for (String scheme : List.of("hdfs", "s3a")) conf.set("fs." + scheme + ".impl", ListedFiles.class.getName());
    conf.set("net.topology.node.switch.mapping.impl", Racks.class.getName());
    conf.setBoolean("mapreduce.tez.input.initializer.serialize.event.payload", false);
    return conf;
  }

  static void serve(List<ListedFiles.File> files) {
    ListedFiles.serve(files);
    Racks.OF_HOST.clear();
    for (ListedFiles.File file : files) {
      for (ListedFiles.Block block : file.blocks) {
        for (int at = 0; block.racks != null && at < block.hosts.length; at++) {
          Racks.OF_HOST.put(block.hosts[at], block.racks[at]);
        }
      }
    }
  }

  static Path[] directories(Request request) {
    return request.files.stream().map(file -> new Path(file.path).getParent()).distinct().toArray(Path[]::new);
  }

  static List<Event> askTez(Request request, JobConf conf) throws Exception {
    FileInputFormat.setInputPaths(conf, directories(request));
    conf.setUseNewMapper(request.api.equals("mapreduce"));
    return new MRInputAMSplitGenerator(context(conf)).initialize();
  }

  /** What the application master hands to a split generator. */
  static InputInitializerContext context(JobConf conf) throws IOException {
    MRInputUserPayloadProto payload =
        MRInputUserPayloadProto.newBuilder()
            .setConfigurationBytes(org.apache.tez.common.TezUtils.createByteStringFromConf(conf))
            .setGroupingEnabled(true)
            .build();
    Map<String, Object> answers =
        Map.of(
            "getInputUserPayload", UserPayload.create(payload.toByteString().asReadOnlyByteBuffer()),
            "getVertexConfiguration", new Configuration(false),
            "getTotalAvailableResource", Resource.newInstance(conf.getInt(SLOTS, 0) * TASK_MB, 1),
            "getVertexTaskResource", Resource.newInstance(TASK_MB, 1),
            "getInputName", "input");
    return (InputInitializerContext)
        Proxy.newProxyInstance(
            Groups.class.getClassLoader(),
            new Class<?>[] {InputInitializerContext.class},
            (proxy, method, arguments) -> answers.get(method.getName()));
  }

  static Object describe(Object task) throws Exception {
    List<Object> parts = new ArrayList<>();
    String[] hosts;
    if (task instanceof TezGroupedSplit group) {
      hosts = group.getLocations();
      for (Object member : group.getGroupedSplits()) {
        FileSplit split = (FileSplit) member;
        parts.add(part(split.getPath(), split.getStart(), split.getLength()));
      }
    } else {
      var group = (org.apache.hadoop.mapreduce.split.TezGroupedSplit) task;
      hosts = group.getLocations();
      for (Object member : group.getGroupedSplits()) {
        var split = (org.apache.hadoop.mapreduce.lib.input.FileSplit) member;
        parts.add(part(split.getPath(), split.getStart(), split.getLength()));
      }
    }
    return Map.of("hosts", hosts == null ? new String[0] : hosts, "parts", parts);
  }

  static Object part(Path path, long start, long length) {
    return Map.of("path", path.toString(), "start", start, "length", length);
  }
}
