package splitwright;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.split.JobSplit.TaskSplitMetaInfo;
import org.apache.hadoop.mapreduce.split.SplitMetaInfoReader;
import org.apache.hadoop.util.ReflectionUtils;

/** Reads a job directory as the application master and then each map task would. */
final class ReadSplits implements Oracle.Operation {
  String directory;
  Map<String, String> settings = Map.of();

  @Override
  public Object answer() throws Exception {
    Configuration conf = new Configuration(false);
    settings.forEach(conf::set);
    FileSystem fs = FileSystem.getLocal(conf).getRawFileSystem();
    List<Object> splits = new ArrayList<>();
    try (FSDataInputStream in = fs.open(new Path(directory, "job.split"))) {
      for (TaskSplitMetaInfo meta : SplitMetaInfoReader.readSplitMetaInfo(new JobID(), fs, conf, new Path(directory))) {
        in.seek(meta.getStartOffset());
        String className = Text.readString(in);
        Writable split = (Writable) ReflectionUtils.newInstance(Class.forName(className), conf);
        split.readFields(in);
        Map<String, Object> described = new HashMap<>(Splits.describe((InputSplit) split, meta.getLocations()));
        described.put("className", className);
        described.put("metaLength", meta.getInputDataLength());
        splits.add(described);
      }
    }
    return splits;
  }
}
