host_sources = files(
  'admin_service.c',
  'assignment.c',
  'bulk_load_service.c',
  'bulk_source.c',
  'flush_service.c',
  'growth.c',
  'host.c',
  'loads.c',
  'name_pattern.c',
  'region_size.c',
  'table_name.c',
)
