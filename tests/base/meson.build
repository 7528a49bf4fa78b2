unit_tests += {'settings': [files('settings_test.c'), base_dep]}
