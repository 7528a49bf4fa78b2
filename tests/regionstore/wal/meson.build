foreach name : ['wal', 'wal_format', 'wal_replay']
  unit_tests += {name: [files(name + '_test.c', 'sample_wal.c') + memory_file_system, wal_dep]}
endforeach
threaded_tests += 'wal'

fuzz_targets += {'wal_reader': [files('wal_reader_fuzz.c'), wal_dep]}
