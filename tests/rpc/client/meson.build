fake_transport = files('fake_transport.c')

unit_tests += {
  'client_caller': [[files('caller_test.c')], [client_dep]],
  'client_connection': [[files('connection_test.c'), fake_transport], [client_dep]],
  'client_data_codec': [[files('data_codec_test.c'), fake_transport], [client_dep]],
  'client_library': [[files('library_test.c')], [client_dep]],
  'client_errand': [[files('errand_test.c'), fake_transport], [client_dep]],
}

threaded_tests += ['client_caller', 'client_library']

fuzz_targets += {'client_reply': [files('reply_fuzz.c'), [client_dep]]}

unit_tests += {'filter_language': [[files('filter_language_test.c')], [client_dep]]}
fuzz_targets += {'filter_language': [files('filter_language_fuzz.c'), [client_dep]]}

# libdorsal's side of tests/interop/test_filter_language.py.
executable(
  'filter_language_peer',
  'filter_language_peer.c',
  implicit_include_directories: false,
  dependencies: client_dep,
)

# libdorsal's side of the pytest files here, and of tests/interop/.
executable(
  'libdorsal_driver',
  'driver.c',
  implicit_include_directories: false,
  dependencies: client_dep,
)
contract_cmocka = dependency('cmocka', required: get_option('tests'))
if contract_cmocka.found()
  executable(
    'libdorsal_contract',
    'contract/admin.c',
    'contract/main.c',
    'contract/mutator.c',
    'contract/rows.c',
    'contract/scans.c',
    implicit_include_directories: false,
    dependencies: [client_dep, contract_cmocka],
  )
endif
