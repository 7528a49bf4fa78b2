"""The soak: a long run of mixed load, which looks for wrong replies and for leaks."""
