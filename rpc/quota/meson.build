quota_sources = []
