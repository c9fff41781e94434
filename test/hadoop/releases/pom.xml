<?xml version="1.0" encoding="UTF-8"?>
<!-- The daemons of another Hadoop release, which support/java.ts names with -Dhadoop.version. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>splitwright</groupId>
  <artifactId>hadoop-release</artifactId>
  <version>1</version>

  <dependencies>
    <!-- LoopbackAgent needs a release of ASM that reads this JDK's classes. -->
    <dependency>
      <groupId>org.ow2.asm</groupId>
      <artifactId>asm</artifactId>
      <version>9.7.1</version>
    </dependency>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-minicluster</artifactId>
      <version>${hadoop.version}</version>
    </dependency>
  </dependencies>
</project>
