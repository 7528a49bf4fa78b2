# These use memstores and are used by regions, so they are built into the same library.
files_sources = files(
  'archive.c',
  'archive_cleaner.c',
  'bulk_check.c',
  'bulk_load.c',
  'compaction.c',
  'compaction_policy.c',
  'draft.c',
  'file_name.c',
  'file_work.c',
  'flush.c',
  'loading.c',
  'reference.c',
  'region_directory.c',
  'retention.c',
  'saved_stamps.c',
  'split.c',
)
