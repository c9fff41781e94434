package splitwright;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;
import org.apache.hadoop.mapreduce.lib.map.TokenCounterMapper;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.TextOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.streaming.StreamJob;
import org.apache.hadoop.util.GenericOptionsParser;
import org.apache.hadoop.util.ToolRunner;

/** Has Hadoop's own client stage a job, and answers with the job's directory. */
final class Stage implements Oracle.Operation {
  /** A line of Hadoop Streaming; or, for word count in Java, generic options and then the jar, input and output. */
  String[] args;
  boolean java;

  @Override
  public Object answer() throws Exception {
    Configuration conf = new JobConf();
    conf.set("mapreduce.framework.name", StageOnly.NAME);
    if (java) {
      String[] rest = new GenericOptionsParser(conf, args).getRemainingArgs();
      Job job = Job.getInstance(conf);
      job.setJar(rest[0]);
      job.setInputFormatClass(TextInputFormat.class);
      job.setOutputFormatClass(TextOutputFormat.class);
      job.setMapperClass(TokenCounterMapper.class);
      job.setCombinerClass(IntSumReducer.class);
      job.setReducerClass(IntSumReducer.class);
      job.setOutputKeyClass(Text.class);
      job.setOutputValueClass(IntWritable.class);
      FileInputFormat.addInputPaths(job, rest[1]);
      FileOutputFormat.setOutputPath(job, new Path(rest[2]));
      job.submit();
    } else if (ToolRunner.run(conf, new StreamJob(), args) != 0) {
      throw new IllegalStateException("StreamJob refused " + String.join(" ", args));
    }
    return StageOnly.lastDirectory;
  }
}
