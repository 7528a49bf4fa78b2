unit_tests += {'quota': [files('quota_test.c'), rpc_dep]}
