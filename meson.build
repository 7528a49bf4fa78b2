project(
  'dorsal',
  'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'werror=true', 'buildtype=debugoptimized'],
)

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DDORSAL_VERSION="@0@"'.format(meson.project_version()),
  '-Wconversion',
  '-Wformat=2',
  '-Wno-format-nonliteral',
  '-Wmissing-prototypes',
  '-Wshadow',
  '-Wvla',
  language: 'c',
)

# Only dorsald is optimised as a whole. With b_lto, each test's link would take as long as its own.
whole_program_link_args = []
if get_option('whole_program')
  add_project_arguments('-flto', '-ffat-lto-objects', language: 'c')
  add_project_link_arguments('-fno-lto', language: 'c')
  whole_program_link_args = ['-flto', '-flto=auto']  # Only the first form cancels -fno-lto.
  if host_machine.cpu_family() == 'x86_64'
    # GCC would clear a call's structs with `rep stos`, which is slow to start.
    whole_program_link_args += '-mmemset-strategy=libcall:-1:noalign'
  endif
endif

if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

# Each folder defines one dependency, named after it, for the folders below it.
subdir('base')
subdir('dataplane')
subdir('regionstore')
subdir('rpc')
subdir('rpc/client')
subdir('control')
subdir('tools/dorsal-bench')
subdir('tools/dorsalctl')

dorsald = executable(
  'dorsald',
  dorsald_sources,
  implicit_include_directories: false,
  dependencies: [control_dep, nic_dep, dependency('libsystemd')],
  link_args: whole_program_link_args,
  install: true,
)

dorsal_bench = executable(
  'dorsal-bench',
  'tools/dorsal-bench/main.c',
  implicit_include_directories: false,
  dependencies: [bench_dep, nic_dep],
  install: true,
)

dorsalctl = executable(
  'dorsalctl',
  dorsalctl_sources,
  implicit_include_directories: false,
  dependencies: dorsalctl_libraries,
  install: true,
)

subdir('tools/packaging')
subdir('tests')
