# Each folder adds to unit_tests, as name: [sources, dependencies]. One whose name is
# in threaded_tests crosses threads, and also runs under ThreadSanitizer.
# Each adds its libFuzzer targets to fuzz_targets, in the same form.
unit_tests = {}
threaded_tests = []
fuzz_targets = {}

memory_file_system = files('support/memory_file_system.c')
test_region = [files('support/test_region.c'), memory_file_system]

subdir('base')
subdir('dataplane')
subdir('regionstore')
subdir('rpc')
subdir('rpc/client')
subdir('control')
subdir('tools')

cmocka_dep = dependency('cmocka', required: get_option('tests'))
if cmocka_dep.found()
  foreach name, parts : unit_tests
    program = executable(
      name + '_test',
      parts[0],
      implicit_include_directories: false,
      build_by_default: false,
      dependencies: [parts[1], cmocka_dep],
    )
    test(name, program, suite: name in threaded_tests ? ['unit', 'threaded'] : 'unit', timeout: 180)
  endforeach
endif

if get_option('fuzz')
  foreach name, parts : fuzz_targets
    executable(
      name + '_fuzz',
      parts[0],
      implicit_include_directories: false,
      link_args: '-fsanitize=fuzzer',
      dependencies: parts[1],
    )
  endforeach
endif
