# All of dorsal-bench but its main, which alone needs the EAL.
bench_libraries = [client_dep, control_dep, dataplane_dep]
bench_dep = declare_dependency(
  link_with: static_library(
    'bench',
    'bootstrap.c',
    'counts.c',
    'dataset.c',
    'echo_server.c',
    'first_read.c',
    'generator.c',
    'histogram.c',
    'idlers.c',
    'library_commands.c',
    'locate.c',
    'network.c',
    'options.c',
    'peer_watch.c',
    'report.c',
    'run.c',
    'scan.c',
    'table_plan.c',
    'visit.c',
    'workload.c',
    implicit_include_directories: false,
    dependencies: bench_libraries,
  ),
  dependencies: bench_libraries,
)
