<?xml version="1.0" encoding="UTF-8"?>
<!-- Maven only resolves the jars; ../peers.ts compiles the Java files beside this one against them. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>splitwright</groupId>
  <artifactId>hudi-peer</artifactId>
  <version>1</version>

  <properties>
    <spark.version>4.0.1</spark.version>
    <scala.version>2.13</scala.version>
  </properties>

  <profiles>
    <profile>
      <id>3.5</id>
      <properties>
        <spark.version>3.5.6</spark.version>
        <scala.version>2.12</scala.version>
      </properties>
    </profile>
    <profile>
      <id>3.3</id>
      <properties>
        <spark.version>3.3.4</spark.version>
        <scala.version>2.12</scala.version>
      </properties>
    </profile>
  </profiles>

  <dependencies>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_${scala.version}</artifactId>
      <version>${spark.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-hive_2.13</artifactId>
      <version>4.0.1</version>
    </dependency>
    <dependency>
      <groupId>org.apache.hudi</groupId>
      <artifactId>hudi-spark4.0-bundle_2.13</artifactId>
      <version>1.2.1</version>
    </dependency>
  </dependencies>
</project>
