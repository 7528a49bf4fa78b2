# The client links with base alone: no store, no lcore loop and no EAL.
client_library = static_library(
  'client',
  'admin/ask.c',
  'admin/namespaces.c',
  'admin/peers.c',
  'admin/regions.c',
  'admin/schemas.c',
  'admin/servers.c',
  'admin/snapshots.c',
  'admin/tables.c',
  'admin/throttles.c',
  'caller.c',
  'cluster/bootstrap.c',
  'cluster/cluster.c',
  'cluster/locator.c',
  'cluster/meta_rows.c',
  'cluster/quorum.c',
  'cluster/region_cache.c',
  'cluster/route.c',
  'cluster/zookeeper_read.c',
  'connection.c',
  'data/batch.c',
  'data/kept_rows.c',
  'data/lanes.c',
  'data/mutator.c',
  'data/pipeline.c',
  'data/query.c',
  'data/queue.c',
  'data/record.c',
  'data/row_map.c',
  'data/rows.c',
  'data/scan_cursor.c',
  'data/scanner.c',
  'data/settlement.c',
  'data/shipment.c',
  'filter/filter_calls.c',
  'filter/filter_language.c',
  'io/event_loop.c',
  'io/fault.c',
  'io/links.c',
  'io/socket.c',
  'reply.c',
  implicit_include_directories: false,
  dependencies: base_dep,
)

# Calls on a transport of the caller's, with no thread and no retries, as dorsal-bench makes them.
# They are no part of libdorsal.
direct_client_library = static_library(
  'direct_client',
  'direct/data_replies.c',
  'direct/data_requests.c',
  'direct/errand.c',
  'direct/region_lookup.c',
  'direct/region_upkeep.c',
  'direct/table_creation.c',
  implicit_include_directories: false,
  dependencies: base_dep,
)
client_dep = declare_dependency(
  link_with: [direct_client_library, client_library],
  dependencies: base_dep,
)

# Its thread may outlast the last connection, so it is never unloaded.
libdorsal = shared_library(
  'dorsal',
  link_whole: client_library,
  dependencies: base_dep.partial_dependency(link_args: true, links: true),
  link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'libdorsal.map', '-Wl,-z,nodelete'],
  link_depends: 'libdorsal.map',
  version: meson.project_version(),
  install: true,
)
install_headers('dorsal.h')
import('pkgconfig').generate(
  name: 'dorsal',
  description: 'A client for Dorsal and HBase',
  libraries: ['-L${libdir}', '-ldorsal'],
)
