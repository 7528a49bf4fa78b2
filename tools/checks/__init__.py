"""What tools/test and tools/lint run."""
