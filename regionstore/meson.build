subdir('files')
subdir('hfile')
subdir('wal')

# Table descriptors, and the directory that holds them.
schema_libraries = [base_dep, dependency('uuid')]
schema_dep = declare_dependency(
  link_with: static_library(
    'schema',
    'name_messages.c',
    'root_directory.c',
    'table_schema.c',
    implicit_include_directories: false,
    dependencies: schema_libraries,
  ),
  dependencies: schema_libraries,
)

regionstore_libraries = [schema_dep, hfile_dep, wal_dep, dependency('libmd'), dependency('libxxhash')]
regionstore_dep = declare_dependency(
  link_with: static_library(
    'regionstore',
    'cache/block_cache.c',
    'cache/block_fetcher.c',
    'memstore/chunks.c',
    'memstore/memstore.c',
    'memstore/row.c',
    'memstore/row_table.c',
    'memstore/row_tree.c',
    'mutation.c',
    'read_points.c',
    'region.c',
    'region_info.c',
    'region_map.c',
    'region_reader.c',
    'region_scanner.c',
    'region_view.c',
    'region_write.c',
    'row_key.c',
    'row_stamps.c',
    'scan/cell_matcher.c',
    'scan/cell_source.c',
    'scan/row_merge.c',
    'store.c',
    'store_file.c',
    'store_regions.c',
    'upkeep/background.c',
    'upkeep/compactor.c',
    'upkeep/flush.c',
    'upkeep/flusher.c',
    'upkeep/housekeeper.c',
    'upkeep/recovered_edits.c',
    'upkeep/recovery.c',
    'upkeep/replay_batch.c',
    'upkeep/saved_stamps.c',
    'upkeep/view_change.c',
    'version_aim.c',
    'write_gate.c',
    files_sources,
    implicit_include_directories: false,
    dependencies: regionstore_libraries,
  ),
  dependencies: regionstore_libraries,
)
