sample_region = files('sample_region.c') + memory_file_system
foreach name : [
  'archive',
  'bulk_load',
  'compaction_policy',
  'region_directory',
  'retention',
  'rewrite',
  'split',
]
  unit_tests += {name: [files(name + '_test.c') + sample_region, regionstore_dep]}
endforeach
