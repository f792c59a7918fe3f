"""Records, references and measures that the tests and benchmarks share."""
