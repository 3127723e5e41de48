"""Stand-ins for the cluster side: ACP, OLM, NFD, the NPU operator and a cloud console."""
