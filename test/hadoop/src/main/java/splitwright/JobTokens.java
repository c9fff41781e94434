package splitwright;

import java.util.Arrays;
import java.util.Map;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.security.TokenCache;
import org.apache.hadoop.security.Credentials;

/** The kind and service of each token that Hadoop's client gets for a job that touches these paths. */
final class JobTokens implements Oracle.Operation {
  String[] paths;
  Map<String, String> settings = Map.of();

  @Override
  public Object answer() throws Exception {
    JobConf conf = new JobConf();
    settings.forEach(conf::set);
    Credentials credentials = new Credentials();
    TokenCache.obtainTokensForNamenodes(credentials, Arrays.stream(paths).map(Path::new).toArray(Path[]::new), conf);
    return credentials.getAllTokens().stream().map(token -> token.getKind() + " " + token.getService()).sorted().toList();
  }
}
