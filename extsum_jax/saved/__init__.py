"""What is kept on disk: runs, checkpoints and exported models."""
