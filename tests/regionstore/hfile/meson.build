hfile_sample = files('sample.c', 'sample_check.c', 'test_source.c')
hfile_support = hfile_sample + files('file_bytes.c') + memory_file_system

foreach name : ['hfile', 'hfile_damage']
  unit_tests += {name: [files(name + '_test.c') + hfile_support, regionstore_dep]}
endforeach

fuzz_targets += {
  'hfile_reader': [files('hfile_reader_fuzz.c') + hfile_support, regionstore_dep],
}

# Dorsal's side of tests/interop/test_hfiles.py.
executable(
  'hfile_peer',
  'hfile_peer.c',
  hfile_sample,
  implicit_include_directories: false,
  dependencies: regionstore_dep,
)
