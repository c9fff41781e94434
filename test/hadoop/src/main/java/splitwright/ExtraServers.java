package splitwright;

import java.io.File;
import java.lang.reflect.Constructor;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.crypto.key.KeyProvider;
import org.apache.hadoop.crypto.key.kms.server.KMSConfiguration;
import org.apache.hadoop.crypto.key.kms.server.KMSWebServer;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.qjournal.server.JournalNode;
import org.apache.hadoop.hdfs.server.federation.router.Router;
import org.apache.hadoop.hdfs.server.federation.store.protocol.AddMountTableEntryRequest;
import org.apache.hadoop.hdfs.server.federation.store.records.MountTable;

/** The servers that only some test clusters have. They run in the cluster's JVM, configured by its site files. */
final class ExtraServers {
  static void startKms(File data) throws Exception {
    data.mkdirs();
    System.setProperty(KMSConfiguration.KMS_CONFIG_DIR, System.getenv("HADOOP_CONF_DIR"));
    // Its main method would take over the logging, and never return.
    Constructor<KMSWebServer> constructor = KMSWebServer.class.getDeclaredConstructor(Configuration.class, Configuration.class);
    constructor.setAccessible(true);
    Configuration tls = new Configuration(false);
    tls.addResource("ssl-server.xml");
    constructor.newInstance(KMSConfiguration.getKMSConf(), tls).start();
  }

  static void createZone(DistributedFileSystem fs, String zone) throws Exception {
    fs.getKeyProvider().createKey("zone", KeyProvider.options(fs.getConf()));
    FileSystem.mkdirs(fs, new Path(zone), new FsPermission((short) 01777));
    fs.createEncryptionZone(new Path(zone), "zone");
  }

  static void startJournal() throws Exception {
    JournalNode journal = new JournalNode();
    journal.setConf(new HdfsConfiguration());
    journal.start();
  }

  /** `mounts` leads from the Router's paths to those of the name service. */
  static void startRouter(Map<String, String> mounts) throws Exception {
    Router router = new Router();
    router.init(new HdfsConfiguration());
    router.start();
    for (Map.Entry<String, String> mount : mounts.entrySet()) {
      MountTable entry = MountTable.newInstance(mount.getKey(), Map.of("testcluster", mount.getValue()));
      router.getAdminServer().addMountTableEntry(AddMountTableEntryRequest.newInstance(entry));
    }
    while (router.getNamenodeResolver().getNamespaces().isEmpty()) Thread.sleep(100);
    router.getStateStore().refreshCaches(true);
  }
}
