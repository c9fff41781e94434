package sample;

import java.io.IOException;
import java.util.Iterator;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.MapReduceBase;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapreduce.Mapper;

/** A user's job: word count for both APIs, and classes that no task could construct. */
public final class Words {
  public abstract static class Base extends Mapper<Object, Text, Text, IntWritable> {
    static final long WIDE_CONSTANT = 1L << 40;
  }

  public static class Split extends Base {
    private Split() {}

    @Override
    protected void map(Object offset, Text line, Context context) throws IOException, InterruptedException {
      for (String word : Tokens.of(line)) context.write(new Text(word), new IntWritable(1));
    }
  }

  public static class OldSplit extends MapReduceBase implements org.apache.hadoop.mapred.Mapper<Object, Text, Text, IntWritable> {
    @Override
    public void map(Object offset, Text line, OutputCollector<Text, IntWritable> out, Reporter reporter) throws IOException {
      for (String word : Tokens.of(line)) out.collect(new Text(word), new IntWritable(1));
    }
  }

  public static class OldSum extends MapReduceBase implements org.apache.hadoop.mapred.Reducer<Text, IntWritable, Text, IntWritable> {
    @Override
    public void reduce(Text word, Iterator<IntWritable> counts, OutputCollector<Text, IntWritable> out, Reporter reporter) throws IOException {
      int total = 0;
      while (counts.hasNext()) total += counts.next().get();
      out.collect(word, new IntWritable(total));
    }
  }

  public static class NeedsArgument extends Base {
    public NeedsArgument(double weight) {}
  }

  public class NotStatic extends Base {}
}
