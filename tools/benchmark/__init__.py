"""Measures Dorsal beside stock HBase; tools/bench runs it."""
