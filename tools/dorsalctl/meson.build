dorsalctl_sources = files(
  'cli/command.c',
  'cli/escapes.c',
  'cli/grid.c',
  'cli/help.c',
  'cli/output.c',
  'cluster/namespaces.c',
  'cluster/peers.c',
  'cluster/quotas.c',
  'cluster/reads.c',
  'cluster/regions.c',
  'cluster/schema_words.c',
  'cluster/schemas.c',
  'cluster/selection.c',
  'cluster/servers.c',
  'cluster/session.c',
  'cluster/snapshots.c',
  'cluster/tables.c',
  'cluster/verify.c',
  'cluster/writes.c',
  'files/hfile_command.c',
  'files/stored_cells.c',
  'files/wal_command.c',
  'main.c',
  'transfer/export.c',
  'transfer/header.c',
  'transfer/import.c',
  'transfer/progress.c',
  'transfer/record_reader.c',
  'transfer/replacement.c',
)

dorsalctl_libraries = [
  client_dep,
  regionstore_dep,
  dependency('jansson'),
  meson.get_compiler('c').find_library('csv', has_headers: 'csv.h'),
  meson.get_compiler('c').find_library('unistring', has_headers: 'unistr.h'),
]

subdir('doctor')
subdir('monitor')
dorsalctl_sources += monitor_sources
dorsalctl_libraries += monitor_libraries
