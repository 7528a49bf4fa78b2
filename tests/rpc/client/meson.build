fake_transport = files('fake_transport.c')

unit_tests += {
  'client_connection': [[files('connection_test.c'), fake_transport], [client_dep]],
  'client_data_codec': [[files('data_codec_test.c'), fake_transport], [client_dep]],
  'client_errand': [[files('errand_test.c'), fake_transport], [client_dep]],
}

fuzz_targets += {'client_reply': [files('reply_fuzz.c'), [client_dep]]}
