fake_transport = files('fake_transport.c')

unit_tests += {
  'client_connection': [[files('connection_test.c'), fake_transport], [client_dep]],
  'client_data_codec': [[files('data_codec_test.c'), fake_transport], [client_dep]],
  'client_errand': [[files('errand_test.c'), fake_transport], [client_dep]],
}

fuzz_targets += {'client_reply': [files('reply_fuzz.c'), [client_dep]]}

unit_tests += {'filter_language': [[files('filter_language_test.c')], [client_dep]]}

# libdorsal's side of tests/interop/test_filter_language.py.
executable(
  'filter_language_peer',
  'filter_language_peer.c',
  implicit_include_directories: false,
  dependencies: client_dep,
)
