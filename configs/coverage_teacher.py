"""The head of `general` on a frozen MiniLM, whose states are cached. See docs/coverage.md.

    extsum train --config coverage_teacher --workdir runs/teacher

The whole mixture's states take about 50 GB, and want an accelerator; `data.limits` takes fewer.
"""

from extsum_jax import load_config


def get_config():
    config = load_config("general")
    config.encoder.name = "sentence-transformers/all-MiniLM-L6-v2"
    config.encoder.frozen = True
    config.examples.cache_states = True
    config.examples.max_tokens = 128
    return config
