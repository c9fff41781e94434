package splitwright;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.EnumSet;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.SafeModeAction;
import org.apache.hadoop.fs.permission.AclEntry;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.tools.DFSAdmin;
import org.apache.hadoop.hdfs.tools.DFSck;
import org.apache.hadoop.hdfs.tools.offlineImageViewer.OfflineImageViewerPB;
import org.apache.hadoop.util.ToolRunner;

/** A tree with every kind of file that shows differently in a listing, and the tools that list it. */
public final class Listings {
  private static final int BLOCK = 4096;
  private static final int MIB = 1 << 20;

  private static DistributedFileSystem fs() throws IOException {
    return (DistributedFileSystem) FileSystem.get(new HdfsConfiguration());
  }

  static final class MakeTree implements Oracle.Operation {
    String root;
    /** Where the DataNodes keep their blocks. */
    String dataDir;

    @Override
    public Object answer() throws Exception {
      write("plain/empty", 0, 2, BLOCK).close();
      write("plain/one block", 100, 2, BLOCK).close();
      write("plain/slop", 4505, 2, BLOCK).close();
      write("plain/three", 10000, 3, BLOCK).close();
      write("plain/big.gz", 9000, 2, BLOCK).close();
      write("plain/_SUCCESS", 0, 2, BLOCK).close();
      write("plain/under-replicated", 5000, 7, BLOCK).close();
      for (String name : List.of("日志/第一天.log", "a,\"b\".txt", "tab\there", "x 12 bytes, y", " padded ")) {
        write("plain/" + name, 9000, 2, BLOCK).close();
      }
      fs().mkdirs(path("plain/nothing"));
      fs().modifyAclEntries(path("plain/slop"), AclEntry.parseAclSpec("user:guest:r--", true));
      fs().setOwner(path("plain/three"), "etl", "domain users");

      write("plain/ragged", 1000, 2, BLOCK).close();
      try (FSDataOutputStream out = fs().append(path("plain/ragged"), EnumSet.of(CreateFlag.APPEND, CreateFlag.NEW_BLOCK), BLOCK, null)) {
        out.write(new byte[9000]);
      }

      fs().mkdirs(path("striped"));
      fs().setErasureCodingPolicy(path("striped"), "XOR-2-1-1024k");
      write("striped/groups", 5 * MIB, 1, MIB).close();
      write("striped/small", 1000, 1, MIB).close();

      // Stays open for as long as this JVM lives.
      write("open/log", 9000, 2, BLOCK).hflush();
      write("open/closed", 10, 2, BLOCK).close();

      write("lost/corrupt", 9000, 1, BLOCK).close();
      fs().getClient().reportBadBlocks(new LocatedBlock[] {secondBlock("lost/corrupt")});
      write("lost/missing", 9000, 1, BLOCK).close();
      loseSecondBlock("lost/missing");
      return true;
    }

    private Path path(String name) {
      return new Path(root + "/" + name);
    }

    private FSDataOutputStream write(String name, int length, int replication, int blockSize) throws IOException {
      FSDataOutputStream out = fs().create(path(name), false, BLOCK, (short) replication, blockSize);
      out.write(new byte[length]);
      return out;
    }

    private LocatedBlock secondBlock(String name) throws IOException {
      return fs().getClient().getLocatedBlocks(root + "/" + name, 0).get(1);
    }

    /** A DataNode that has lost a block, and fails to open its checksums when asked for it, tells the NameNode that it is gone. */
    private void loseSecondBlock(String name) throws Exception {
      LocatedBlock block = secondBlock(name);
      String meta = block.getBlock().getLocalBlock() + ".meta";
      for (File volume : new File(dataDir).listFiles((dir, child) -> child.startsWith("blocks"))) {
        File finalized = new File(volume, "current/" + block.getBlock().getBlockPoolId() + "/current/finalized");
        try (Stream<java.nio.file.Path> files = Files.walk(finalized.toPath())) {
          for (java.nio.file.Path file : files.filter(file -> file.endsWith(meta)).toList()) {
            Files.delete(file.resolveSibling(block.getBlock().getBlockName()));
            Files.delete(file);
            Files.createDirectory(file);
          }
        }
      }
      Configuration impatient = new HdfsConfiguration();
      impatient.setInt("dfs.client.max.block.acquire.failures", 0);
      try (FileSystem reader = FileSystem.newInstance(impatient)) {
        reader.open(path(name)).readFully(BLOCK, new byte[1]);
      } catch (IOException expected) {
        String dataNode = block.getLocations()[0].getIpcAddr(false);
        ToolRunner.run(new DFSAdmin(impatient), new String[] {"-triggerBlockReport", "-incremental", dataNode});
        for (int wait = 0; wait < 300 && secondBlock(name).getLocations().length > 0; wait++) Thread.sleep(100);
      }
      if (secondBlock(name).getLocations().length > 0) throw new IllegalStateException("the block is still there");
    }
  }

  /** Runs hdfs fsck, hdfs dfs or hdfs oiv, and answers with what it printed. */
  static final class Run implements Oracle.Operation {
    String tool;
    String[] args;

    @Override
    public Object answer() throws Exception {
      ByteArrayOutputStream printed = new ByteArrayOutputStream();
      PrintStream standard = System.out;
      System.setOut(new PrintStream(printed, true, StandardCharsets.UTF_8));
      try {
        switch (tool) {
          case "fsck" -> ToolRunner.run(new DFSck(new HdfsConfiguration(), System.out), args);
          case "dfs" -> ToolRunner.run(new FsShell(new HdfsConfiguration()), args);
          case "oiv" -> OfflineImageViewerPB.run(args);
          default -> throw new IllegalArgumentException(tool);
        }
      } finally {
        System.setOut(standard);
      }
      return printed.toString(StandardCharsets.UTF_8);
    }
  }

  static final class FetchImage implements Oracle.Operation {
    String file;

    @Override
    public Object answer() throws Exception {
      fs().setSafeMode(SafeModeAction.ENTER);
      try {
        fs().saveNamespace();
      } finally {
        fs().setSafeMode(SafeModeAction.LEAVE);
      }
      return ToolRunner.run(new DFSAdmin(new HdfsConfiguration()), new String[] {"-fetchImage", file});
    }
  }
}
