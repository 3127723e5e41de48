"""A QEMU guest with its own kernel, for what no container can show."""
