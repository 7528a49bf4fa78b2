# The client links with base alone: no store, no loop and no EAL.
client_dep = declare_dependency(
  link_with: static_library(
    'client',
    'connection.c',
    'data_replies.c',
    'data_requests.c',
    'errand.c',
    'region_lookup.c',
    'region_upkeep.c',
    'reply.c',
    'table_creation.c',
    implicit_include_directories: false,
    dependencies: base_dep,
  ),
  dependencies: base_dep,
)
