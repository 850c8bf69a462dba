"""What the toolkit asks of its machine: files, the hub, caches, workers and devices."""
