"""The BERTSUM report's arXiv model with the linear head: BERT-base, 10,000 papers, 10 epochs.

extsum train --config bertsum_arxiv_linear --workdir runs/bertsum_arxiv_linear
"""

from extsum_jax import new_config
from extsum_jax.config import data_path


def get_config():
    config = new_config("bertsum")  # its defaults are the report's settings
    config.data.train = data_path("arxiv/train.txt*")
    config.data.validation = data_path("arxiv/val.txt*")
    config.data.test = data_path("arxiv/test.txt*")
    config.data.limits = (10_000, 1_000, 1_000)
    config.selection.sentences = 6  # our choice; the report takes the oracle's count
    config.data.public = data_path("arxiv")
    return config
