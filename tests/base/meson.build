unit_tests += {'settings': [files('settings_test.c'), base_dep]}
foreach name : ['arena', 'block_pool', 'buffer', 'cell_codec', 'endpoint', 'log', 'span', 'wire', 'worker']
  unit_tests += {name: [files(name + '_test.c'), base_dep]}
endforeach
unit_tests += {'file_system': [files('file_system_test.c') + memory_file_system, base_dep]}
threaded_tests += 'worker'
