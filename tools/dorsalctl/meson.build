dorsalctl_sources = files(
  'cli/command.c',
  'cli/escapes.c',
  'cli/grid.c',
  'cli/help.c',
  'cli/output.c',
  'files/hfile_command.c',
  'files/stored_cells.c',
  'files/wal_command.c',
  'main.c',
)

dorsalctl_libraries = [regionstore_dep, dependency('jansson')]
