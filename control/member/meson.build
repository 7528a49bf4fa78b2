member_sources = files()
