"""The coverage head on a fine-tuned encoder and all of arXiv, for accelerators. Not yet run.

extsum prepare --config coverage_arxiv --shard 0/16   # and the other 15, side by side
extsum train --config coverage_arxiv --workdir runs/coverage_arxiv
"""

from extsum_jax import new_config
from extsum_jax.config import data_path


def get_config():
    config = new_config("coverage")
    config.data.train = data_path("arxiv/train.txt*")
    config.data.validation = data_path("arxiv/val.txt*")
    config.data.test = data_path("arxiv/test.txt*")
    config.data.limits = (0, 1_000, 0)
    config.encoder.name = "sentence-transformers/all-MiniLM-L6-v2"
    config.encoder.rematerialize = True
    config.examples.priors = (100_000, 2_000_000)
    config.head.width = 96
    config.head.sentence_width = 192
    config.head.dropout = 0.1
    config.train.optimizer = "adamw"
    config.train.learning_rate = 5e-5
    config.train.head_rate_scale = 20.0
    config.train.batch_size = 32
    config.train.validations = 10
    config.data.public = data_path("arxiv")
    return config
