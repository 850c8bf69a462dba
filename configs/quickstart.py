"""BERTSUM on BERT-tiny and the small bundled corpus: a check that everything works.

extsum train --config quickstart --workdir runs/quickstart
"""

from extsum_jax import new_config
from extsum_jax.config import PACKAGE


def get_config():
    config = new_config("bertsum")
    for split in ("train", "validation", "test"):
        config.data[split] = (str(PACKAGE / "resources" / "quickstart" / f"{split}.jsonl"),)
    config.encoder.name = "google/bert_uncased_L-2_H-128_A-2"
    config.labels.sentences = 2
    config.train.epochs = 12
    config.train.batch_size = 8
    config.train.learning_rate = 5e-4
    config.train.validations = 3
    config.selection.sentences = 2
    config.runtime.log_every = 6
    config.runtime.tokens_per_device = 512  # one shape to compile
    config.data.public = config.data.train + config.data.validation
    return config
