"""The bundled default model, for every kind of document. Its card has its scores.

python scripts/general_corpus.py && launch/bundle.sh general
"""

from extsum_jax import new_config
from extsum_jax.config import data_path


def get_config():
    config = new_config("coverage")
    # No corpus that is marked non-commercial. The smallest ones of a kind are read several times.
    config.data.train = (
        data_path("general/*/*/train.*")
        + data_path("pubmed/memsum/train_*") * 3
        + data_path("arxiv/memsum/train_*") * 4
        + data_path("general/conversations/ami/train.*")
        + data_path("general/conversations/ami_captioned/train.*") * 3
        + data_path("general/queries/aclsum/train.*") * 2
        + data_path("general/queries/newts/train.*")
    )
    config.data.validation = data_path("general/*/*/validation.*")
    config.data.test = data_path("pubmed/memsum/test_*") + data_path("arxiv/memsum/test_*")
    # Whatever is scored, wherever two corpora may share documents.
    for pattern in (
        *("pubmed/memsum_human_eval", "pubmed/memsum/val_*", "arxiv/memsum/val_*"),
        *("realsumm/test.*", "billsum/test.*", "pmc_trials/test.*", "scisummnet/test.*"),
        *("aclsum/validation.*", "aclsum/test.*", "newts/validation.*", "newts/test.*"),
    ):
        config.data.hold_out += data_path(pattern)
    config.data.public = config.data.train + config.data.validation
    config.examples.context = True
    config.examples.word_vectors = "sentence-transformers/all-MiniLM-L6-v2"
    config.examples.priors = (60_000, 400_000)
    config.labels.extracts = 1
    config.head.unigram_levels = 64
    config.head.bigram_levels = 8
    config.head.dropout = 0.05
    config.train.epochs = 3
    config.train.batch_size = 8
    config.selection.bigram_weight = 2.0
    config.selection.score_weight = 0.1
    config.selection.gap_cost = 0.05
    return config
