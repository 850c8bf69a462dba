"""The coverage head on ModernBERT-base over whole arXiv papers, for accelerators. Not yet run.

extsum train --config coverage_arxiv_modernbert --workdir runs/coverage_arxiv_modernbert
"""

from extsum_jax import load_config


def get_config():
    config = load_config("coverage_arxiv")
    config.encoder.name = "answerdotai/ModernBERT-base"
    config.encoder.attention_dropout = 0.0  # as it was pretrained
    config.examples.max_tokens = 8192  # a longer paper is read in parts
    return config
