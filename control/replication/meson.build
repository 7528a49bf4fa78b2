replication_sources = files()
