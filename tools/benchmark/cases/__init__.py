"""The rows that need more than one load on one server, each with a method of its own."""
