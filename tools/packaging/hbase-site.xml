<?xml version="1.0" encoding="UTF-8"?>
<!--
  Dorsal's settings, under HBase's keys where HBase has them. They are read at the start.
  configuration.md in Dorsal's manual lists them all. Addresses and DPDK's options are in
  dorsald.env. The properties in comments show their defaults, or else an example.
-->
<configuration>
  <!-- The data. It must belong to the user dorsal, and lie outside /home, /tmp and /usr. -->
  <property>
    <name>hbase.rootdir</name>
    <value>/var/lib/dorsal/data</value>
  </property>

  <!-- The host that clients are told, for example behind NAT. By default, the address served.
  <property>
    <name>hbase.unsafe.regionserver.hostname</name>
    <value>dorsal.example.com</value>
  </property>
  -->

  <!-- What memstores and the block cache may hold together. By default, half of the memory.
  <property>
    <name>dorsal.memory.budget</name>
    <value>16g</value>
  </property>
  -->

  <!-- The memstores' share of that. Raise it for writes, and lower it for reads.
  <property>
    <name>dorsal.memstore.fraction</name>
    <value>0.5</value>
  </property>
  -->

  <!-- With true, an acknowledged write survives a power loss, and not only a crash.
  <property>
    <name>hbase.wal.hsync</name>
    <value>false</value>
  </property>
  -->

  <!-- How long an idle lcore polls before it sleeps. On CPUs of its own, -1 polls for ever.
  <property>
    <name>dorsal.idle.spin.us</name>
    <value>-1</value>
  </property>
  -->

  <!-- With less free space than this, writes are refused.
  <property>
    <name>dorsal.disk.reserve</name>
    <value>256m</value>
  </property>
  -->

  <!-- Whether throttles can be set, and are enforced.
  <property>
    <name>hbase.quota.enabled</name>
    <value>false</value>
  </property>
  -->

  <!-- Where clients may bulk load from. By default, nowhere.
  <property>
    <name>dorsal.bulkload.directories</name>
    <value>/srv/bulk</value>
  </property>
  -->
</configuration>
