filter_libraries = [
  base_dep,
  dependency('libpcre2-8'),
  meson.get_compiler('c').find_library('unistring', has_headers: 'unicase.h'),
]
filter_dep = declare_dependency(
  link_with: static_library(
    'filter',
    'cell_filters.c',
    'column_filters.c',
    'column_tests.c',
    'comparison.c',
    'decimal.c',
    'filter.c',
    'fuzzy_rows.c',
    'java_classes.c',
    'java_pattern.c',
    'lists.c',
    'message.c',
    'regex.c',
    'row_filters.c',
    'row_ranges.c',
    'text.c',
    'wrappers.c',
    implicit_include_directories: false,
    dependencies: filter_libraries,
  ),
  dependencies: filter_libraries,
)
