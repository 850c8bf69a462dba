"""The coverage model for papers, sized for a CPU. docs/coverage.md has its scores.

extsum train --config coverage_cpu --workdir runs/coverage_cpu
"""

from extsum_jax import new_config
from extsum_jax.config import data_path


def get_config():
    config = new_config("coverage")
    # MemSum's samples hold 100 papers per split. Read more often than this, they are memorized.
    config.data.train = (
        data_path("pubmed/memsum/train_*") * 2
        + data_path("arxiv/memsum/train_*") * 3
        + data_path("sumpubmed/train.*")
        + data_path("talksumm/train.*")
    )
    config.data.limits = (1600, 0, 0)
    config.data.validation = data_path("pubmed/memsum/val_*") + data_path("arxiv/memsum/val_*")
    config.data.test = data_path("pubmed/memsum/test_*") + data_path("arxiv/memsum/test_*")
    config.data.hold_out = data_path("pubmed/memsum_human_eval")
    config.data.public = config.data.train + config.data.validation
    return config
