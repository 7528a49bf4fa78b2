wal_libraries = [base_dep, dependency('libisal')]

wal_dep = declare_dependency(
  link_with: static_library(
    'wal',
    'fence.c',
    'former_wals.c',
    'live_wal.c',
    'wal.c',
    'wal_archive.c',
    'wal_entry.c',
    'wal_file.c',
    'wal_format.c',
    'wal_names.c',
    'wal_reader.c',
    'wal_replay.c',
    'wal_series.c',
    'wal_tail.c',
    implicit_include_directories: false,
    dependencies: wal_libraries,
  ),
  dependencies: wal_libraries,
)
