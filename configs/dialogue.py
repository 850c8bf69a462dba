"""The bundled model for conversations, trained on DialogSum. Its card has its scores.

launch/bundle.sh dialogue
"""

from extsum_jax import new_config
from extsum_jax.config import data_path


def get_config():
    config = new_config("coverage")
    config.data.train = data_path("dialogsum/dialogsum.train.jsonl*")
    config.data.validation = data_path("dialogsum/dialogsum.dev.jsonl*")
    config.data.test = data_path("dialogsum/dialogsum.test.jsonl*")
    config.train.epochs = 4
    config.train.batch_size = 24
    config.runtime.tokens_per_device = 8192
    config.data.public = data_path("dialogsum")
    return config
