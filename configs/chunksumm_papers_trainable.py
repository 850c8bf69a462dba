"""ChunkSumm on whole TalkSumm papers, with BERT-base fine-tuned.

    extsum train --config chunksumm_papers_trainable --workdir runs/chunksumm_papers_trainable

Add --config.init_encoder=runs/chunksumm_sentences_trainable for the paper's auxiliary start.
"""

from extsum_jax import new_config
from extsum_jax.config import data_path


def get_config():
    config = new_config("chunksumm")
    config.data.train = data_path("talksumm")
    config.data.shares = (1001, 150, 500)
    config.encoder.rematerialize = True
    # The paper gives none of the following; these are our choices.
    config.train.epochs = 5
    config.train.batch_size = 4
    config.train.head_rate_scale = 10.0
    config.selection.sentences = 6
    config.data.public = data_path("talksumm")
    return config
