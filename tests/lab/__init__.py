"""A real Kubernetes cluster and SSH nodes on one machine. See README.md."""
