"""The containers that corpora come in: JSON, tables, paired files and TFDS."""
