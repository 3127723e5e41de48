"""The stand-ins for Huawei's host software. They run inside a lab node, on the standard library."""
