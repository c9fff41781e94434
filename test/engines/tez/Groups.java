import com.google.gson.Gson;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.exec.Utilities;
import org.apache.hadoop.hive.ql.exec.tez.AvailableSlotsCalculator;
import org.apache.hadoop.hive.ql.exec.tez.HiveSplitGenerator;
import org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat;
import org.apache.hadoop.hive.ql.io.HiveInputFormat;
import org.apache.hadoop.hive.ql.io.orc.OrcInputFormat;
import org.apache.hadoop.hive.ql.plan.MapWork;
import org.apache.hadoop.hive.ql.plan.PartitionDesc;
import org.apache.hadoop.hive.ql.plan.TableDesc;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.InputSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.TextInputFormat;
import org.apache.hadoop.mapred.split.TezGroupedSplit;
import org.apache.hadoop.net.CachedDNSToSwitchMapping;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.tez.dag.api.UserPayload;
import org.apache.tez.mapreduce.common.MRInputAMSplitGenerator;
import org.apache.tez.mapreduce.protos.MRRuntimeProtos.MRInputUserPayloadProto;
import org.apache.tez.runtime.api.Event;
import org.apache.tez.runtime.api.InputInitializerContext;
import org.apache.tez.runtime.api.events.InputDataInformationEvent;

/** Answers each line of JSON with the tasks that the split generator of Tez, or that of Hive, makes for it. */
public class Groups {
  static class Request {
    List<ListedFiles.File> files;
    Map<String, String> settings;
    String api = "mapred";
    /** "text" or "orc" for a Hive table, whose partitions are the directories of the files. */
    String hive;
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

  public static class Slots implements AvailableSlotsCalculator {
    private int slots;

    @Override
    public void initialize(Configuration conf, HiveSplitGenerator generator) {
      slots = conf.getInt(SLOTS, 0);
    }

    @Override
    public int getAvailableSlots() {
      return slots;
    }
  }

  /** Hive forgets the query's plan after cutting, and would read it again from a scratch directory. */
  public static class KeepingWork extends HiveInputFormat<NullWritable, NullWritable> {
    @Override
    public InputSplit[] getSplits(JobConf conf, int count) throws IOException {
      MapWork work = Utilities.getMapWork(conf);
      InputSplit[] splits = super.getSplits(conf, count);
      Utilities.setMapWork(conf, work);
      return splits;
    }
  }

  public static void main(String[] args) throws Exception {
    Gson gson = new Gson();
    JobConf plain = null;
    JobConf hive = null;
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      Request request = gson.fromJson(line, Request.class);
      if (request.hive == null && plain == null) plain = baseConf(new JobConf());
      if (request.hive != null && hive == null) hive = baseConf(new JobConf(new HiveConf()));
      JobConf conf = new JobConf(request.hive == null ? plain : hive);
      request.settings.forEach(conf::set);
      serve(request.files);
      List<Object> tasks = new ArrayList<>();
      for (Event event : request.hive == null ? askTez(request, conf) : askHive(request, conf)) {
        if (event instanceof InputDataInformationEvent data) tasks.add(describe(data.getDeserializedUserPayload()));
      }
      System.out.println(gson.toJson(tasks));
    }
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
    MRInputUserPayloadProto payload =
        MRInputUserPayloadProto.newBuilder()
            .setConfigurationBytes(org.apache.tez.common.TezUtils.createByteStringFromConf(new Configuration(false)))
            .setGroupingEnabled(true)
            .build();
    Map<String, Object> answers =
        Map.of(
            "getInputUserPayload", UserPayload.create(payload.toByteString().asReadOnlyByteBuffer()),
            "getVertexConfiguration", conf,
            "getTotalAvailableResource", Resource.newInstance(conf.getInt(SLOTS, 0) * TASK_MB, 1),
            "getVertexTaskResource", Resource.newInstance(TASK_MB, 1),
            "getInputName", "input");
    Object context =
        Proxy.newProxyInstance(
            Groups.class.getClassLoader(),
            new Class<?>[] {InputInitializerContext.class},
            (proxy, method, arguments) -> answers.get(method.getName()));
    return new MRInputAMSplitGenerator((InputInitializerContext) context).initialize();
  }

  static List<Event> askHive(Request request, JobConf conf) throws Exception {
    Properties properties = new Properties();
    properties.put("name", "t");
    properties.put("serialization.lib", "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe");
    Class<? extends org.apache.hadoop.mapred.InputFormat> format =
        request.hive.equals("orc") ? OrcInputFormat.class : TextInputFormat.class;
    TableDesc table = new TableDesc(format, HiveIgnoreKeyTextOutputFormat.class, properties);
    MapWork work =
        new MapWork() {
          @Override
          public boolean getCacheAffinity() {
            return false;
          }
        };
    for (Path directory : directories(request)) {
      work.addPathToAlias(directory, "t");
      work.addPathToPartitionInfo(directory, new PartitionDesc(table, new LinkedHashMap<>()));
    }
    FileInputFormat.setInputPaths(conf, directories(request));
    conf.set("mapred.input.format.class", KeepingWork.class.getName());
    conf.set("hive.exec.plan", "file:/plan");
    conf.set("hive.execution.mode", "container");
    // The made-up files of one case have the paths of another's.
    conf.set("hive.orc.cache.stripe.details.mem.size", "0");
    conf.set(HiveConf.ConfVars.HIVE_SPLITS_AVAILABLE_SLOTS_CALCULATOR_CLASS.varname, Slots.class.getName());
    return new HiveSplitGenerator(conf, work, false).initialize();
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
