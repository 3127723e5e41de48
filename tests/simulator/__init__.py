"""A Kubernetes cluster and a clock in memory. The same calls always give the same history."""
