unit_tests += {
  'call_queue': [files('call_queue_test.c'), rpc_dep],
  'metering': [files('metering_test.c'), rpc_dep],
  'parking': [files('parking_test.c'), rpc_dep],
  'wire_codec': [files('wire_codec_test.c'), rpc_dep],
}
fuzz_targets += {'frame': [[files('frame_fuzz.c'), test_region], rpc_dep]}
fuzz_targets += {'edit_reader': [files('edit_reader_fuzz.c', '../../control/sink/edit_reader.c'), base_dep]}

# For test_endpoints.py.
foreach name, source : {
  'cell_counter': '../../tools/example-endpoint/cell_counter.c',
  'faulty_endpoint': 'faulty_endpoint.c',
}
  shared_module(
    name,
    source,
    name_prefix: '',
    implicit_include_directories: false,
    include_directories: '../..',
  )
endforeach

subdir('quota')
