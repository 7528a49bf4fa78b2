unit_tests += {'replication': [files('replication_test.c'), control_dep]}
