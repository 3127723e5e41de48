"""What a cluster does by itself. A controller acts a moment after a change, and never polls."""
