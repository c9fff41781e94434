package splitwright;

import java.util.Map;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Job;

/** Runs a job through Hadoop's own client. Answers whether it succeeded. */
final class RunJob implements Oracle.Operation {
  Map<String, String> settings;

  @Override
  public Object answer() throws Exception {
    JobConf conf = new JobConf();
    conf.setInt(Job.COMPLETION_POLL_INTERVAL_KEY, 100);
    settings.forEach(conf::set);
    return Job.getInstance(conf).waitForCompletion(false);
  }
}
