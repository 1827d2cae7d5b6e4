"""Measures Sylvite beside a copy and its peers. docs/benchmarks.md gives the method."""
