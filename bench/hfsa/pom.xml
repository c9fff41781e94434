<?xml version="1.0" encoding="UTF-8"?>
<!-- HFSA, the fastest reader of NameNode images for the JVM that we know of. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>splitwright</groupId>
  <artifactId>hfsa</artifactId>
  <version>1</version>

  <dependencies>
    <dependency>
      <groupId>de.m3y.hadoop.hdfs.hfsa</groupId>
      <artifactId>hfsa-lib</artifactId>
      <version>1.3.11</version>
    </dependency>
    <dependency>
      <groupId>it.unimi.dsi</groupId>
      <artifactId>fastutil-core</artifactId>
      <version>8.5.15</version>
    </dependency>
  </dependencies>
</project>
