sink_sources = files('batch.c', 'edit_reader.c', 'self_link.c', 'sink.c')
