<?xml version="1.0" encoding="UTF-8"?>
<!-- The daemons of another Hadoop release, which support/java.ts names with -Dhadoop.version. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>splitwright</groupId>
  <artifactId>hadoop-release</artifactId>
  <version>1</version>

  <dependencies>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-minicluster</artifactId>
      <version>${hadoop.version}</version>
    </dependency>
  </dependencies>

  <profiles>
    <!-- LoopbackAgent needs a release of ASM that reads this JDK's classes. It would break the Jersey of Hadoop 2. -->
    <profile>
      <id>hadoop-3</id>
      <activation>
        <property>
          <name>hadoop.version</name>
          <value>!2.7.7</value>
        </property>
      </activation>
      <dependencies>
        <dependency>
          <groupId>org.ow2.asm</groupId>
          <artifactId>asm</artifactId>
          <version>9.7.1</version>
        </dependency>
      </dependencies>
    </profile>
    <!-- Maven would choose an older client than the release ships, and WebHDFS would fail. -->
    <profile>
      <id>hadoop-2</id>
      <activation>
        <property>
          <name>hadoop.version</name>
          <value>2.7.7</value>
        </property>
      </activation>
      <dependencies>
        <dependency>
          <groupId>org.apache.httpcomponents</groupId>
          <artifactId>httpclient</artifactId>
          <version>4.2.5</version>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
