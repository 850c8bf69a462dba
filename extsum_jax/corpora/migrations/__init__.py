"""What it takes to recognize the corpus of a run that version 0.1.0 began."""
