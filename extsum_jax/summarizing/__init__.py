"""The one prediction path, shared by validation, `evaluate` and `summarize`."""
