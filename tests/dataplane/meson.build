
# The Python tests of the EAL and the ports drive this.
executable(
  'nic_echo',
  'nic_echo.c',
  implicit_include_directories: false,
  dependencies: nic_dep,
)
foreach name : ['call_ring', 'loop', 'socket_stream']
  unit_tests += {name: [files(name + '_test.c'), dataplane_dep]}
endforeach
threaded_tests += ['loop', 'socket_stream']
