<?xml version="1.0" encoding="UTF-8"?>
<!-- Maven only resolves the jars; ../peers.ts compiles the Java files beside this one against them. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>splitwright</groupId>
  <artifactId>spark3-peer</artifactId>
  <version>1</version>

  <dependencies>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.12</artifactId>
      <version>3.5.6</version>
    </dependency>
  </dependencies>
</project>
