sink_sources = files()
