unit_tests += {
  'machine': [files('machine_test.c'), control_dep],
  'master': [files('crash_points.c', 'master_test.c') + memory_file_system, control_dep],
}
threaded_tests += 'master'
fuzz_targets += {'lookup_session': [files('lookup_session_fuzz.c'), control_dep]}
