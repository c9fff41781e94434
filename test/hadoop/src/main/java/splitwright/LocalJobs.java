package splitwright;

import com.google.gson.Gson;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.DoubleWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Counter;
import org.apache.hadoop.mapreduce.CounterGroup;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.map.TokenCounterMapper;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;
import org.apache.hadoop.streaming.StreamJob;
import org.apache.hadoop.util.GenericOptionsParser;
import org.apache.hadoop.util.ToolRunner;

/**
 * Runs jobs on Hadoop's local runner, and prints the counters of each as a line of JSON. Standard input is a JSON
 * list of command lines: "streaming" with its options; "settings" with a whole job as -D options; or "words",
 * "int", "long" or "double", which count words or numbers, with generic options, an input and an output.
 */
public final class LocalJobs {
  public static void main(String[] ignored) throws Exception {
    Gson gson = new Gson();
    for (String[] line : gson.fromJson(new InputStreamReader(System.in, StandardCharsets.UTF_8), String[][].class)) {
      Configuration conf = new Configuration();
      conf.setInt("mapreduce.client.completion.pollinterval", 20);
      conf.setInt("mapreduce.client.progressmonitor.pollinterval", 20);
      String[] args = Arrays.copyOfRange(line, 1, line.length);
      Counters counters =
          line[0].equals("streaming")
              ? new Streaming().run(conf, args)
              : line[0].equals("settings") ? runAsSet(conf, args) : count(line[0], conf, args);
      Map<String, Map<String, Long>> groups = new TreeMap<>();
      for (CounterGroup group : counters) {
        for (Counter counter : group) {
          groups.computeIfAbsent(group.getName(), name -> new TreeMap<>()).put(counter.getName(), counter.getValue());
        }
      }
      System.out.println(gson.toJson(groups));
    }
  }

  private static Counters runAsSet(Configuration conf, String[] args) throws IOException {
    new GenericOptionsParser(conf, args);
    return new Counters(JobClient.runJob(new JobConf(conf)).getCounters());
  }

  private static Counters count(String kind, Configuration conf, String[] args) throws Exception {
    String[] paths = new GenericOptionsParser(conf, args).getRemainingArgs();
    Job job = Job.getInstance(conf);
    job.setMapperClass(kind.equals("words") ? TokenCounterMapper.class : NumberMapper.class);
    job.setCombinerClass(IntSumReducer.class);
    job.setReducerClass(IntSumReducer.class);
    job.setOutputKeyClass(
        Map.of("words", Text.class, "int", IntWritable.class, "long", LongWritable.class, "double", DoubleWritable.class)
            .get(kind));
    job.setOutputValueClass(IntWritable.class);
    FileInputFormat.addInputPath(job, new Path(paths[0]));
    FileOutputFormat.setOutputPath(job, new Path(paths[1]));
    if (!job.waitForCompletion(false)) throw new IOException("failed: " + String.join(" ", args));
    return job.getCounters();
  }

  public static final class NumberMapper extends Mapper<LongWritable, Text, Object, IntWritable> {
    @Override
    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      Class<?> type = context.getOutputKeyClass();
      String text = line.toString();
      Object key =
          type == IntWritable.class
              ? new IntWritable(Integer.parseInt(text))
              : type == LongWritable.class
                  ? new LongWritable(Long.parseLong(text))
                  : new DoubleWritable(Double.parseDouble(text));
      context.write(key, new IntWritable(1));
    }
  }

  private static final class Streaming extends StreamJob {
    Counters run(Configuration conf, String[] args) throws Exception {
      if (ToolRunner.run(conf, this, args) != 0) throw new IOException("failed: " + String.join(" ", args));
      return new Counters(running_.getCounters());
    }
  }
}
