quota_sources = files(
  'bucket.c',
  'charge.c',
  'default_users.c',
  'limiter.c',
  'quota_map.c',
  'quotas.c',
  'wording.c',
)
