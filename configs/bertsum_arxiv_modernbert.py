"""BERTSUM on ModernBERT-base over whole arXiv papers, for accelerators. Not yet run or tuned.

extsum train --config bertsum_arxiv_modernbert --workdir runs/bertsum_arxiv_modernbert
"""

from extsum_jax import load_config


def get_config():
    config = load_config("bertsum_arxiv_linear")
    config.data.limits = (0, 1_000, 0)
    config.encoder.name = "answerdotai/ModernBERT-base"
    config.encoder.attention_dropout = 0.0  # as it was pretrained
    config.examples.max_tokens = 8192  # a longer paper is read in parts
    config.labels.per_chunk = False
    config.labels.sentences = 0
    config.labels.extracts = 3
    config.train.epochs = 2
    config.train.batch_size = 16
    config.train.learning_rate = 5e-5
    return config
