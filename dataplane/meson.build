# Loops, streams and sockets need no DPDK, so their tests start no EAL.
dataplane_dep = declare_dependency(
  link_with: static_library(
    'dataplane',
    'call_ring.c',
    'loop.c',
    'socket_stream.c',
    'socket_transport.c',
    'stream.c',
    implicit_include_directories: false,
    dependencies: base_dep,
  ),
  dependencies: base_dep,
)

# TCP and the packet formats do no I/O, so simulations and fuzzers drive them without DPDK.
network_libraries = [dataplane_dep, dependency('libsodium')]
network_dep = declare_dependency(
  link_with: static_library(
    'network',
    'nic/arp.c',
    'nic/checksum.c',
    'nic/ip_stack.c',
    'nic/nic_options.c',
    'nic/steering.c',
    'tcp/handshake.c',
    'tcp/input.c',
    'tcp/output.c',
    'tcp/range_set.c',
    'tcp/reassembly.c',
    'tcp/recovery.c',
    'tcp/secret.c',
    'tcp/segment.c',
    'tcp/tcp.c',
    'tcp/timeout.c',
    'tcp/timer_wheel.c',
    implicit_include_directories: false,
    dependencies: network_libraries,
  ),
  dependencies: network_libraries,
)

# The EAL, and the transport over its ports.
nic_libraries = [network_dep, dependency('libdpdk', include_type: 'system')]
nic_dep = declare_dependency(
  link_with: static_library(
    'nic',
    'eal.c',
    'nic/dpdk_log.c',
    'nic/nic_core.c',
    'nic/nic_transport.c',
    'nic/port_plan.c',
    'nic/ports.c',
    implicit_include_directories: false,
    dependencies: nic_libraries,
  ),
  dependencies: nic_libraries,
)
