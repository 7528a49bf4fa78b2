monitor_sources = files(
  'columns.c',
  'find_server.c',
  'screen.c',
  'stats_command.c',
  'stats_socket.c',
  'summary.c',
  'top_command.c',
)

monitor_libraries = [dependency('ncursesw')]
