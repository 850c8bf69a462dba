"""`general` fine-tuned for papers, on a CPU. See docs/coverage.md.

extsum train --config coverage_papers --workdir runs/coverage_papers
"""

from extsum_jax import load_config
from extsum_jax.config import data_path


def get_config():
    config = load_config("coverage_cpu")
    config.init = "general"
    config.data.train = (
        data_path("pubmed/memsum/train_*")
        + data_path("arxiv/memsum/train_*")
        + data_path("talksumm/train.*")
    )
    config.data.limits = (500, 0, 0)
    config.train.epochs = 1
    config.train.learning_rate = 1e-3
    config.train.validations = 1
    config.selection.bigram_weight = 2.0
    config.data.public = config.data.train + config.data.validation
    return config
