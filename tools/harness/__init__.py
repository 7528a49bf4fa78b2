"""Starts the servers and networks that the tests and the benchmark run against."""
