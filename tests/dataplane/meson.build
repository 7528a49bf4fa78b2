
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

unit_tests += {
  'ip_stack': [files('frames.c', 'ip_stack_test.c'), network_dep],
  'nic_options': [files('nic_options_test.c'), network_dep],
  'port_plan': [files('port_plan_test.c'), nic_dep],
  'steering': [files('steering_test.c'), nic_dep],
  'tcp_close': [files('tcp_close_test.c', 'tcp_script.c'), network_dep],
  'tcp_open': [files('tcp_open_test.c', 'tcp_script.c'), network_dep],
  'tcp_receive': [files('tcp_receive_test.c', 'tcp_script.c'), network_dep],
  'tcp_send': [files('tcp_script.c', 'tcp_send_test.c'), network_dep],
  'tcp_simulation': [files('tcp_simulation_test.c'), network_dep],
}
fuzz_targets += {'packet': [files('frames.c', 'packet_fuzz.c'), network_dep]}
