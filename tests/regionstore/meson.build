subdir('wal')
