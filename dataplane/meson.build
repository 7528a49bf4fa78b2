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
