# All but the node itself needs no DPDK, so its tests start no EAL.
control_libraries = [regionstore_dep, rpc_dep, network_dep, dependency('libpcre2-8')]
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
    'master/listing_service.c',
    'master/master.c',
    'master/name_pattern.c',
    'master/procedure_service.c',
    'master/schema_change.c',
    'master/status_service.c',
    'master/table.c',
    'master/table_name.c',
    'registry_service.c',
    'table_states.c',
    implicit_include_directories: false,
    dependencies: control_libraries,
  ),
  dependencies: control_libraries,
)

dorsald_sources = files('listeners.c', 'main.c', 'node.c', 'stats.c')
