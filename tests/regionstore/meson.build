subdir('wal')
unit_tests += {'table_schema': [files('table_schema_test.c'), schema_dep]}
