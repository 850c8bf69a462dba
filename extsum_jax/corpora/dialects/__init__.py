"""The conventions of particular public corpora."""
