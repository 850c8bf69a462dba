"""Attention within packed rows. `choice.py` picks one of the ways to compute it.

Each takes `query`, `key` and `value` as [rows, heads, length, size] and the queries' `Reach`, and
returns a float32 array shaped like `query`.
"""
