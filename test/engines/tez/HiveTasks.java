import com.google.gson.Gson;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.exec.SerializationUtilities;
import org.apache.hadoop.hive.ql.exec.Utilities;
import org.apache.hadoop.hive.ql.exec.tez.HiveSplitGenerator;
import org.apache.hadoop.hive.ql.io.CombineHiveInputFormat;
import org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat;
import org.apache.hadoop.hive.ql.io.HiveInputFormat;
import org.apache.hadoop.hive.ql.io.orc.OrcInputFormat;
import org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat;
import org.apache.hadoop.hive.ql.plan.MapWork;
import org.apache.hadoop.hive.ql.plan.PartitionDesc;
import org.apache.hadoop.hive.ql.plan.TableDesc;
import org.apache.hadoop.io.ArrayWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.InputFormat;
import org.apache.hadoop.mapred.InputSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapred.TextInputFormat;
import org.apache.hadoop.mapred.lib.CombineFileSplit;

/** Answers each line of JSON with the tasks that Hive makes for a scan of one table. */
@SuppressWarnings({"unchecked", "rawtypes"})
public class HiveTasks {
  static class Request {
    List<ListedFiles.File> files;
    /** The directories of the table's partitions, as its metastore would give them. */
    String[] partitions;
    /** "text", "orc" or "parquet". */
    String format;
    /** The query's settings and the table's properties. */
    Map<String, String> settings;
    /** Whether to read a Parquet table too, and count each part's rows. */
    boolean rows;
  }

  static final Map<String, Class<? extends InputFormat>> FORMATS =
      Map.of("text", TextInputFormat.class, "orc", OrcInputFormat.class, "parquet", MapredParquetInputFormat.class);
  /** A high-water mark past every write, and none open or aborted. */
  static final String ALL_COMMITTED = "1000:" + Long.MAX_VALUE + "::";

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

  /** Hive 3 cannot set up its Kryo on this JDK. It borrows one even for a plan in memory, and never uses it. */
  static void lendPlainKryo() throws Exception {
    Field pool = SerializationUtilities.class.getDeclaredField("kryoPool");
    if (!pool.getType().isInterface()) return;
    Object kryo = pool.getType().getMethod("borrow").getReturnType().getConstructor().newInstance();
    pool.setAccessible(true);
    Class<?>[] type = {pool.getType()};
    pool.set(null, Proxy.newProxyInstance(HiveTasks.class.getClassLoader(), type, (proxy, method, given) -> kryo));
  }

  public static void main(String[] args) throws Exception {
    lendPlainKryo();
    Gson gson = new Gson();
    JobConf base = Groups.baseConf(new JobConf(new HiveConf()));
    base.set("mapred.input.format.class", KeepingWork.class.getName());
    base.set("hive.exec.plan", "file:/plan");
    base.set("_hive_tez_tmp_dir", "file:/scratch");
    // The made-up files of one case have the paths of another's.
    base.set("hive.orc.cache.stripe.details.mem.size", "0");
    base.set("hive.txn.acid.dir.cache.duration", "0");
    base.set("hive.txn.valid.txns", ALL_COMMITTED);
    base.set("hive.txn.valid.writeids", "d.t:" + ALL_COMMITTED);
    base.set("hive.txn.tables.valid.writeids", "1000$d.t:" + ALL_COMMITTED);
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      Request request = gson.fromJson(line, Request.class);
      JobConf conf = new JobConf(base);
      request.settings.forEach(conf::set);
      Groups.serve(request.files);
      System.out.println(gson.toJson(tasks(request, conf)));
    }
  }

  /** Chooses the input format and who calls it, as Hive's compilers and DagUtils do. */
  static List<Object> tasks(Request request, JobConf conf) throws Exception {
    Utilities.setMapWork(conf, scan(request, conf));
    boolean isTez = !"mr".equals(request.settings.get("hive.execution.engine"));
    if (isTez) conf.setBoolean(FileInputFormat.INPUT_DIR_RECURSIVE, true);
    boolean combines = conf.get(isTez ? "hive.tez.input.format" : "hive.input.format").contains("Combine");
    if (isTez && !combines) {
      List<Object> tasks = Groups.tasksOf(new HiveSplitGenerator(Groups.context(conf)).initialize());
      return request.rows ? withRows(tasks, request, conf) : tasks;
    }
    InputFormat<?, ?> format = combines ? new CombineHiveInputFormat<>() : new KeepingWork();
    if (!combines) ((KeepingWork) format).configure(conf);
    List<Object> tasks = new ArrayList<>();
    for (InputSplit split : format.getSplits(conf, conf.getNumMapTasks())) {
      List<Object> parts = new ArrayList<>();
      if (split instanceof CombineFileSplit packed) {
        for (int at = 0; at < packed.getNumPaths(); at++) {
          parts.add(Groups.part(packed.getPath(at), packed.getOffset(at), packed.getLength(at)));
        }
      } else parts.add(Groups.part(((FileSplit) split).getPath(), ((FileSplit) split).getStart(), split.getLength()));
      tasks.add(Map.of("hosts", split.getLocations(), "parts", parts));
    }
    return tasks;
  }

  static MapWork scan(Request request, JobConf conf) {
    Properties properties = new Properties();
    properties.putAll(request.settings);
    properties.keySet().removeIf(key -> !key.toString().matches("(skip|transactional|columns).*"));
    properties.put("name", "d.t");
    properties.put("serialization.lib", "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe");
    TableDesc table = new TableDesc(FORMATS.get(request.format), HiveIgnoreKeyTextOutputFormat.class, properties);
    MapWork work =
        new MapWork() {
          @Override
          public boolean getCacheAffinity() {
            return false;
          }
        };
    Path[] directories = Arrays.stream(request.partitions).map(Path::new).toArray(Path[]::new);
    for (Path directory : directories) {
      work.addPathToAlias(directory, "t");
      work.addPathToPartitionInfo(directory, new PartitionDesc(table, new LinkedHashMap<>()));
    }
    FileInputFormat.setInputPaths(conf, directories);
    return work;
  }

  static List<Object> withRows(List<Object> tasks, Request request, JobConf conf) throws Exception {
    List<Object> counted = new ArrayList<>();
    for (Object task : tasks) {
      long rows = 0;
      for (Map<String, Object> part : ((Map<String, List<Map<String, Object>>>) task).get("parts")) {
        Utilities.setMapWork(conf, scan(request, conf));
        Path path = new Path((String) part.get("path"));
        FileSplit split = new FileSplit(path, (long) part.get("start"), (long) part.get("length"), new String[0]);
        try (RecordReader<NullWritable, ArrayWritable> reader =
            new MapredParquetInputFormat().getRecordReader(split, conf, Reporter.NULL)) {
          for (ArrayWritable row = reader.createValue(); reader.next(null, row); ) rows++;
        }
      }
      Map<String, Object> withCount = new LinkedHashMap<>((Map<String, Object>) task);
      withCount.put("rows", rows);
      counted.add(withCount);
    }
    return counted;
  }
}
