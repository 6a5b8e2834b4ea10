"""A stress test: a simulated user grows more difficult, and a judge marks where replies fail."""
