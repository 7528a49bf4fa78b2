unit_tests += {
  'bench_dataset': [files('dataset_test.c'), [bench_dep]],
  'bench_histogram': [files('histogram_test.c'), [bench_dep]],
}
unit_tests += {'counts': [files('counts_test.c'), bench_dep]}
