"""One file for each architecture: its settings, its checkpoints' names and its network."""
