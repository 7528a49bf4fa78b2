stats_libraries = [dependency('jansson'), dependency('libmicrohttpd')]

page_files = generator(
  find_program('sh'),
  arguments: ['-c', '"$0" -i <"$1"', find_program('xxd').full_path(), '@INPUT@'],
  capture: true,
  output: '@PLAINNAME@.inc',
).process(
  'page/format.js',
  'page/icon.svg',
  'page/index.html',
  'page/lists.js',
  'page/plot.js',
  'page/status.css',
  'page/status.js',
)

# They are dorsald's alone, since they need DPDK.
stats_sources = [
  page_files,
  files(
    'bean_name.c',
    'call_sections.c',
    'fields.c',
    'http.c',
    'jmx.c',
    'page.c',
    'prometheus.c',
    'replication_sections.c',
    'sampler.c',
    'snapshot.c',
    'stats.c',
    'table_meter.c',
    'telemetry.c',
  ),
]
