"""Liu's BERTSUM on CNN/DailyMail: the transformer head, and three sentences with trigram blocking.

    extsum train --config bertsum_cnndm --workdir runs/bertsum_cnndm

Liu cuts each article at 512 tokens. Here every chunk is scored, against whole-article labels.
"""

from extsum_jax import new_config


def get_config():
    config = new_config("bertsum")
    config.data.train = ("tfds:cnn_dailymail",)
    config.data.limits = (0, 2_000, 0)
    config.labels.per_chunk = False
    config.head.kind = "transformer"
    config.selection.block_trigrams = True
    # Our choices, on the report's optimizer.
    config.train.epochs = 3
    config.train.learning_rate = 2e-5
    config.data.public = config.data.train
    return config
