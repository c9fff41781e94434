package splitwright;

import com.sun.net.httpserver.HttpServer;
import java.io.File;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.FileUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.SafeModeAction;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.ha.HAServiceProtocol;
import org.apache.hadoop.ha.HAServiceProtocol.HAServiceState;
import org.apache.hadoop.ha.HAServiceProtocol.RequestSource;
import org.apache.hadoop.ha.HAServiceProtocol.StateChangeRequestInfo;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.EditLogFileOutputStream;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.mapreduce.v2.hs.JobHistoryServer;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.net.AbstractDNSToSwitchMapping;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.client.RMHAServiceTarget;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;

/** Hadoop's own daemons, configured by the site files on the class path. HDFS runs in this JVM. */
public final class Cluster {
  private static final int DATA_NODES = 5;
  private static final int NODE_MANAGERS = 2;
  private static final StateChangeRequestInfo BY_HAND = new StateChangeRequestInfo(RequestSource.REQUEST_BY_USER);

  /** Hosts that end in an odd digit are on /rack1, the others on /rack0. */
  public static final class Racks extends AbstractDNSToSwitchMapping {
    @Override
    public List<String> resolve(List<String> hosts) {
      return hosts.stream().map(host -> "/rack" + host.charAt(host.length() - 1) % 2).toList();
    }

    @Override
    public void reloadCachedMappings() {}

    @Override
    public void reloadCachedMappings(List<String> hosts) {}
  }

  private final File data;
  private final HAServiceProtocol[] nameNodes = new HAServiceProtocol[2];
  private final HAServiceProtocol[] resourceManagers = new HAServiceProtocol[2];
  private final List<Process> daemons = new ArrayList<>();
  private DistributedFileSystem fs;

  private Cluster(File data) {
    this.data = data;
  }

  public static void main(String[] args) {
    Daemon.serve(() -> {
      DefaultMetricsSystem.setMiniClusterMode(true);
      EditLogFileOutputStream.setShouldSkipFsyncForTesting(true);
      Cluster cluster = new Cluster(new File(args[0]));
      Configuration site = new HdfsConfiguration();
      boolean secure = UserGroupInformation.isSecurityEnabled();
      boolean federated = site.get("dfs.namenode.shared.edits.dir") != null;
      if (secure) ExtraServers.startKms(cluster.data);
      if (federated) ExtraServers.startJournal();
      cluster.startHdfs();
      if (secure) ExtraServers.createZone(cluster.fs, "/zone");
      if (federated) {
        cluster.nameNodes[1].transitionToObserver(BY_HAND);
        ExtraServers.startRouter(Map.of("/sales", "/real/a", "/web/logs", "/real/b"));
      }
      if (args[1].equals("yarn")) cluster.startYarn();
      cluster.serveControl();
      return null;
    });
  }

  private Configuration nameNodeConf(int index) {
    Configuration conf = new HdfsConfiguration();
    conf.set("dfs.ha.namenode.id", "nn" + (index + 1));
    conf.set("dfs.namenode.name.dir", new File(data, "name" + index).toURI().toString());
    conf.setIfUnset("dfs.namenode.shared.edits.dir", new File(data, "edits").toURI().toString());
    conf.set("net.topology.node.switch.mapping.impl", Racks.class.getName());
    return conf;
  }

  private void startHdfs() throws Exception {
    NameNode.format(nameNodeConf(0));
    FileUtils.copyDirectory(new File(data, "name0"), new File(data, "name1"));
    for (int index = 0; index < 2; index++) nameNodes[index] = new NameNode(nameNodeConf(index)).getRpcServer();
    nameNodes[0].transitionToActive(BY_HAND);
    for (int index = 0; index < DATA_NODES; index++) {
      // Linux answers on all of 127/8, which gives each node a host name that needs no resolver.
      String host = "127.0.0." + (11 + index);
      Configuration conf = new HdfsConfiguration();
      conf.set("dfs.datanode.hostname", host);
      conf.set("dfs.datanode.http.address", host + ":0");
      conf.set("dfs.datanode.https.address", host + ":0");
      conf.set("dfs.datanode.address", "127.0.0.1:0");
      conf.set("dfs.datanode.ipc.address", "127.0.0.1:0");
      conf.set("dfs.datanode.data.dir", new File(data, "blocks" + index).toString());
      DataNode.createDataNode(new String[0], conf);
    }
    fs = (DistributedFileSystem) DistributedFileSystem.newInstance(new HdfsConfiguration());
    while (fs.getDataNodeStats().length < DATA_NODES) Thread.sleep(100);
    fs.enableErasureCodingPolicy("XOR-2-1-1024k");
    fs.enableErasureCodingPolicy("RS-3-2-1024k");
    for (String shared : List.of("/tmp", "/tmp/logs", "/tmp/hadoop-yarn", "/tmp/hadoop-yarn/staging", "/tmp/hadoop-yarn/staging/history", "/user")) {
      DistributedFileSystem.mkdirs(fs, new Path(shared), new FsPermission((short) 01777));
    }
  }

  private void startYarn() throws Exception {
    for (String id : List.of("rm1", "rm2")) daemons.add(Daemon.spawn(ResourceManager.class, "yarn.resourcemanager.ha.id=" + id));
    for (int index = 0; index < 2; index++) {
      Daemon.awaitReady(daemons.get(index));
      YarnConfiguration conf = new YarnConfiguration();
      conf.set("yarn.resourcemanager.ha.id", "rm" + (index + 1));
      resourceManagers[index] = new RMHAServiceTarget(conf).getProxy(conf, 60_000);
    }
    resourceManagers[0].transitionToActive(BY_HAND);
    for (int index = 0; index < NODE_MANAGERS; index++) {
      daemons.add(Daemon.spawn(
          NodeManager.class,
          "yarn.nodemanager.local-dirs=" + new File(data, "local" + index),
          "yarn.nodemanager.log-dirs=" + new File(data, "logs" + index),
          "yarn.nodemanager.address=localhost:0",
          "yarn.nodemanager.localizer.address=localhost:0",
          "yarn.nodemanager.webapp.address=localhost:0",
          "mapreduce.shuffle.port=0"));
    }
    daemons.add(Daemon.spawn(JobHistoryServer.class));
    for (Process daemon : daemons.subList(2, daemons.size())) Daemon.awaitReady(daemon);
  }

  private static void failOver(HAServiceProtocol[] pair) throws Exception {
    int active = pair[0].getServiceStatus().getState() == HAServiceState.ACTIVE ? 0 : 1;
    pair[active].transitionToStandby(BY_HAND);
    pair[1 - active].transitionToActive(BY_HAND);
  }

  /** What haadmin, rmadmin and dfsadmin do, without a JVM's start for each call. */
  private void serveControl() throws Exception {
    int port = new Configuration().getInt("test.cluster.control.port", 0);
    HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
    server.createContext("/", exchange -> {
      try {
        switch (exchange.getRequestURI().getPath()) {
          case "/namenode-failover" -> failOver(nameNodes);
          case "/resourcemanager-failover" -> failOver(resourceManagers);
          case "/safemode-enter" -> fs.setSafeMode(SafeModeAction.ENTER);
          case "/safemode-leave" -> fs.setSafeMode(SafeModeAction.LEAVE);
          default -> throw new IllegalArgumentException(exchange.getRequestURI().toString());
        }
        exchange.sendResponseHeaders(204, -1);
      } catch (Exception thrown) {
        thrown.printStackTrace();
        exchange.sendResponseHeaders(500, -1);
      }
      exchange.close();
    });
    server.start();
  }
}
