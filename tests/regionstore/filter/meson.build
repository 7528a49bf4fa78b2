sample_filters = [files('messages.c', 'random_filter.c', 'sample_table.c'), test_region]
unit_tests += {
  'filter': [files('filter_test.c', 'messages.c'), regionstore_dep],
  'filtered_scan': [[files('filtered_scan_test.c'), sample_filters], regionstore_dep],
}
fuzz_targets += {'filter': [[files('filter_fuzz.c'), sample_filters], regionstore_dep]}
