unit_tests += {'wire_codec': [files('wire_codec_test.c'), rpc_dep]}
fuzz_targets += {'frame': [[files('frame_fuzz.c'), test_region], rpc_dep]}
