subdir('host')
subdir('member')
subdir('replication')
subdir('sink')
subdir('stats')

# All but the node itself needs no DPDK, so its tests start no EAL.
control_libraries = [
  regionstore_dep,
  rpc_dep,
  network_dep,
  stats_libraries,
  dependency('libpcre2-8'),
  meson.get_compiler('c').find_library('zookeeper_mt'),
]
control_dep = declare_dependency(
  link_with: static_library(
    'control',
    'command_line.c',
    'identity.c',
    'lookup/lookup_server.c',
    'lookup/lookup_session.c',
    'lookup/znodes.c',
    'machine.c',
    'master/catalog.c',
    'master/catalog_read.c',
    'master/flush_service.c',
    'master/janitor.c',
    'master/listing_service.c',
    'master/master.c',
    'master/master_data.c',
    'master/namespace_service.c',
    'master/namespaces.c',
    'master/operation_service.c',
    'master/procedure.c',
    'master/procedure_service.c',
    'master/recovery.c',
    'master/reshape.c',
    'master/schema_change.c',
    'master/snapshot_service.c',
    'master/snapshots.c',
    'master/status_service.c',
    'master/stock_procedures.c',
    'master/switches.c',
    'master/table.c',
    'master/table_alteration.c',
    'master/table_limits.c',
    'master/table_plan.c',
    'master/upkeep.c',
    'quota/quota_cells.c',
    'quota/quota_keeper.c',
    'quota/quota_service.c',
    'quota/quota_table.c',
    'registry_service.c',
    'table_states.c',
    'tuning.c',
    'znode_data.c',
    'zookeeper/claim.c',
    'zookeeper/cluster_key.c',
    'zookeeper/publisher.c',
    'zookeeper/session.c',
    'zookeeper/znode_access.c',
    host_sources,
    member_sources,
    replication_sources,
    sink_sources,
    implicit_include_directories: false,
    dependencies: control_libraries,
  ),
  dependencies: control_libraries,
)

dorsald_sources = [files('listeners.c', 'main.c', 'node.c', 'single_node.c'), stats_sources]
