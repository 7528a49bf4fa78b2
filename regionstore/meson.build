subdir('wal')

# Table descriptors, and the directory that holds them.
schema_libraries = [base_dep, dependency('uuid')]
schema_dep = declare_dependency(
  link_with: static_library(
    'schema',
    'name_messages.c',
    'root_directory.c',
    'table_schema.c',
    implicit_include_directories: false,
    dependencies: schema_libraries,
  ),
  dependencies: schema_libraries,
)
