running_master = files('crash_points.c', 'running_master.c') + memory_file_system
unit_tests += {
  'alteration': [files('alteration_test.c') + running_master, control_dep],
  'cluster_key': [files('cluster_key_test.c'), control_dep],
  'host': [files('host_test.c') + running_master, control_dep],
  'machine': [files('machine_test.c'), control_dep],
  'master': [files('master_test.c') + running_master, control_dep],
  'reshape': [files('reshape_test.c') + running_master, control_dep],
  'snapshot': [files('snapshot_test.c') + running_master, control_dep],
  'tuning': [files('tuning_test.c'), control_dep],
}
threaded_tests += ['host', 'master', 'reshape']
fuzz_targets += {'lookup_session': [files('lookup_session_fuzz.c'), control_dep]}
subdir('replication')
