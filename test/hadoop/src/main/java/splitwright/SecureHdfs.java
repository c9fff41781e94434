package splitwright;

import java.io.File;
import java.util.Map;
import java.util.Properties;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.minikdc.MiniKdc;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;

/**
 * A NameNode and a DataNode that demand Kerberos and TLS, with their KDC. They live in the oracle's JVM,
 * and take the rest of their settings from its site files.
 */
final class SecureHdfs implements Oracle.Operation {
  private static NameNode nameNode;
  private static DataNode dataNode;

  String step;
  String file;
  Map<String, String> settings = Map.of();

  @Override
  public Object answer() throws Exception {
    Configuration conf = new HdfsConfiguration();
    settings.forEach(conf::set);
    switch (step) {
      case "format" -> format(conf);
      case "start-namenode" -> nameNode = new NameNode(conf);
      case "start-datanode" -> dataNode = DataNode.createDataNode(new String[0], conf);
      case "await-datanode" -> {
        while (nameNode.getNamesystem().getNumLiveDataNodes() == 0 || nameNode.isInSafeMode()) Thread.sleep(50);
      }
      case "stop" -> {
        dataNode.shutdown();
        nameNode.stop();
      }
      case "fetch-token" -> {
        return fetchToken(conf);
      }
      default -> throw new IllegalArgumentException(step);
    }
    return step;
  }

  private static void format(Configuration conf) throws Exception {
    DefaultMetricsSystem.setMiniClusterMode(true);
    File keytab = new File(conf.get("dfs.namenode.keytab.file"));
    Properties properties = MiniKdc.createConf();
    properties.setProperty(MiniKdc.KDC_BIND_ADDRESS, "localhost");
    properties.setProperty(MiniKdc.KDC_PORT, conf.get("test.kdc.port"));
    MiniKdc kdc = new MiniKdc(properties, keytab.getParentFile());
    kdc.start();
    kdc.createPrincipal(keytab, "hdfs/localhost", "HTTP/localhost");
    UserGroupInformation.setConfiguration(conf);
    NameNode.format(conf);
  }

  /** Writes `file` as fetchdt does, and `file`.protobuf in the newer format. Returns the token's URL form. */
  private String fetchToken(Configuration conf) throws Exception {
    try (FileSystem fs = FileSystem.newInstance(conf)) {
      Credentials credentials = new Credentials();
      Token<?> token = fs.addDelegationTokens("yarn", credentials)[0];
      credentials.writeTokenStorageFile(new Path("file:" + file), conf, Credentials.SerializedFormat.WRITABLE);
      credentials.writeTokenStorageFile(new Path("file:" + file + ".protobuf"), conf, Credentials.SerializedFormat.PROTOBUF);
      return token.encodeToUrlString();
    }
  }
}
