subdir('proto')

base_libraries = [
  dependency('expat'),
  dependency('libprotobuf-c'),
  dependency('liburcu-qsbr'),
  dependency('threads'),
]

base_dep = declare_dependency(
  link_with: static_library(
    'base',
    'arena.c',
    'block_pool.c',
    'buffer.c',
    'cell_codec.c',
    'coprocessors.c',
    'endpoint.c',
    'error.c',
    'executor.c',
    'file_system.c',
    'log.c',
    'mailbox.c',
    'memory.c',
    'posix_file_system.c',
    'printable.c',
    'protobuf.c',
    'rcu.c',
    'setting_table.c',
    'setting_values.c',
    'settings.c',
    'site_file.c',
    'thread.c',
    'worker.c',
    proto_sources,
    proto_headers,
    include_directories: '..',
    implicit_include_directories: false,
    dependencies: base_libraries,
  ),
  sources: proto_headers,
  include_directories: '..',
  dependencies: base_libraries,
)
