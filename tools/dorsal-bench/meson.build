# All of dorsal-bench but its main, which alone needs the EAL.
bench_libraries = [client_dep, dataplane_dep]
bench_dep = declare_dependency(
  link_with: static_library(
    'bench',
    'counts.c',
    'dataset.c',
    'first_read.c',
    'generator.c',
    'histogram.c',
    'network.c',
    'options.c',
    'report.c',
    'run.c',
    'scan.c',
    'table_plan.c',
    'workload.c',
    implicit_include_directories: false,
    dependencies: bench_libraries,
  ),
  dependencies: bench_libraries,
)
