"""The benchmarks. `make bench` runs them; docs/performance.md has the method."""
