package splitwright;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapred.TextInputFormat;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;

/** For each range of a file, the [key, text] of its records, with a character for each byte. */
final class ReadRecords implements Oracle.Operation {
  String path;
  Range[] ranges;
  Map<String, String> settings = Map.of();
  boolean newApi;

  static final class Range {
    long start;
    long length;
  }

  @Override
  public Object answer() throws Exception {
    JobConf conf = new JobConf(new Configuration(false));
    settings.forEach(conf::set);
    List<Object> splits = new ArrayList<>();
    for (Range range : ranges) splits.add(newApi ? readByNewApi(range, conf) : readByOldApi(range, conf));
    return splits;
  }

  private List<Object> readByOldApi(Range range, JobConf conf) throws Exception {
    TextInputFormat format = new TextInputFormat();
    format.configure(conf);
    FileSplit split = new FileSplit(new Path(path), range.start, range.length, new String[0]);
    List<Object> records = new ArrayList<>();
    try (var reader = format.getRecordReader(split, conf, Reporter.NULL)) {
      LongWritable key = reader.createKey();
      for (Text value = reader.createValue(); reader.next(key, value); ) records.add(describe(key, value));
    }
    return records;
  }

  private List<Object> readByNewApi(Range range, JobConf conf) throws Exception {
    var split = new org.apache.hadoop.mapreduce.lib.input.FileSplit(new Path(path), range.start, range.length, null);
    var context = new TaskAttemptContextImpl(conf, new TaskAttemptID());
    List<Object> records = new ArrayList<>();
    try (var reader = new org.apache.hadoop.mapreduce.lib.input.TextInputFormat().createRecordReader(split, context)) {
      reader.initialize(split, context);
      while (reader.nextKeyValue()) records.add(describe(reader.getCurrentKey(), reader.getCurrentValue()));
    }
    return records;
  }

  private static Object describe(LongWritable key, Text value) {
    return List.of(key.get(), new String(value.getBytes(), 0, value.getLength(), StandardCharsets.ISO_8859_1));
  }
}
