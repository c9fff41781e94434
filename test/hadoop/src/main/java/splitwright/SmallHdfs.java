package splitwright;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.crypto.key.KeyProvider;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;

/** One NameNode and one DataNode. It calls only what every release from 2.7 on has, and so runs on any of them. */
public final class SmallHdfs {
  public static void main(String[] args) {
    Daemon.serve(() -> {
      DefaultMetricsSystem.setMiniClusterMode(true);
      NameNode.format(new HdfsConfiguration());
      NameNode nameNode = new NameNode(new HdfsConfiguration());
      DataNode.createDataNode(new String[0], new HdfsConfiguration());
      Configuration conf = new HdfsConfiguration();
      DistributedFileSystem fs = (DistributedFileSystem) FileSystem.newInstance(conf);
      while (fs.getDataNodeStats().length < 1) Thread.sleep(100);
      for (String shared : new String[] {"/tmp", "/tmp/logs", "/tmp/hadoop-yarn", "/tmp/hadoop-yarn/staging", "/tmp/hadoop-yarn/staging/history", "/user"}) {
        FileSystem.mkdirs(fs, new Path(shared), new FsPermission((short) 01777));
      }
      String zone = conf.get("test.cluster.encryption.zone");
      if (zone != null) {
        KeyProvider keys = nameNode.getNamesystem().getProvider();
        keys.createKey("zone", KeyProvider.options(conf));
        keys.flush();
        FileSystem.mkdirs(fs, new Path(zone), new FsPermission((short) 01777));
        fs.createEncryptionZone(new Path(zone), "zone");
      }
      return null;
    });
  }
}
