subdir('files')
subdir('filter')
subdir('hfile')
subdir('store')
subdir('wal')
unit_tests += {'block_heap': [files('block_heap_test.c'), regionstore_dep]}
unit_tests += {'table_schema': [files('table_schema_test.c'), regionstore_dep]}
unit_tests += {
  'memstore': [files('memstore_test.c'), regionstore_dep],
  'region_model': [[files('region_model_test.c'), test_region], regionstore_dep],
  'region_write': [[files('region_write_test.c'), test_region], regionstore_dep],
  'row_stamps': [files('row_stamps_test.c'), regionstore_dep],
}
threaded_tests += ['memstore', 'region_write']
unit_tests += {'block_cache': [[files('block_cache_test.c'), memory_file_system], regionstore_dep]}
unit_tests += {
  'held_rows': [files('held_rows_test.c'), regionstore_dep],
  'nonce_table': [files('nonce_table_test.c'), regionstore_dep],
  'reading_writes': [[files('reading_writes_test.c'), test_region], regionstore_dep],
}
threaded_tests += ['nonce_table', 'reading_writes']
