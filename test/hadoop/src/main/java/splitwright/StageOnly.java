package splitwright;

import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.JobID;
import org.apache.hadoop.mapred.JobStatus;
import org.apache.hadoop.mapreduce.protocol.ClientProtocol;
import org.apache.hadoop.mapreduce.protocol.ClientProtocolProvider;
import org.apache.hadoop.mapreduce.v2.util.MRApps;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.authorize.AccessControlList;

/** The framework "stage-only": Hadoop's client stages a job as for YARN, and nothing then runs or removes it. */
public final class StageOnly extends ClientProtocolProvider {
  static final String NAME = "stage-only";
  static String lastDirectory;
  private static int jobs;

  @Override
  public ClientProtocol create(Configuration conf) {
    if (!NAME.equals(conf.get("mapreduce.framework.name"))) return null;
    JobStatus status = new JobStatus(new JobID("1", ++jobs), 0, 0, JobStatus.RUNNING, "user", "name", "", "");
    return (ClientProtocol) Proxy.newProxyInstance(
        StageOnly.class.getClassLoader(),
        new Class<?>[] {ClientProtocol.class},
        (proxy, method, args) -> {
          switch (method.getName()) {
            case "getStagingAreaDir":
              return MRApps.getStagingAreaDir(conf, UserGroupInformation.getCurrentUser().getShortUserName()).toString();
            case "getFilesystemName":
              return conf.get("fs.defaultFS");
            case "getSystemDir":
              return "/";
            case "getNewJobID":
              return status.getJobID();
            case "getQueueAdmins":
              return new AccessControlList("*");
            case "submitJob":
              lastDirectory = (String) args[1];
              return status;
            default:
              return status;
          }
        });
  }

  @Override
  public ClientProtocol create(InetSocketAddress address, Configuration conf) {
    return create(conf);
  }

  @Override
  public void close(ClientProtocol protocol) {}
}
