"""The BERTSUM report's DialogSum model with the linear head: BERT-base, 10 epochs.

extsum train --config bertsum_dialogsum_linear --workdir runs/bertsum_dialogsum_linear
"""

from extsum_jax import new_config
from extsum_jax.config import data_path


def get_config():
    config = new_config("bertsum")  # its defaults are the report's settings
    config.data.train = data_path("dialogsum/dialogsum.train.jsonl*")
    config.data.validation = data_path("dialogsum/dialogsum.dev.jsonl*")
    config.data.test = data_path("dialogsum/dialogsum.test.jsonl*")
    config.data.public = data_path("dialogsum")
    return config
