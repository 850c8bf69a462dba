"""The splits that a config's `data` section describes, and the fingerprint that a run keeps."""

import hashlib
import logging

from ml_collections import ConfigDict

from extsum_jax.corpora.entry import joined
from extsum_jax.corpora.fields import Fields
from extsum_jax.corpora.migrations.fingerprint import first_fingerprint
from extsum_jax.corpora.splits import Splits, open_splits
from extsum_jax.errors import InputError

logger = logging.getLogger(__name__)
_FINGERPRINT_VERSION = "2:"


def config_splits(config: ConfigDict) -> Splits:
    data = config.data
    if not data.train:
        raise InputError("no training corpus: give --train, or set config.data.train")
    if any(data.limits):
        shown = " / ".join(f"{limit:,}" if limit else "all" for limit in data.limits)
        logger.warning("data.limits keeps only %s training / validation / test documents", shown)
    fields = Fields(data.text_field or None, data.summary_field or None, data.query_field or None)
    return open_splits(
        *(data.train, data.validation, data.test),
        fields=fields,
        seed=data.split_seed,
        limits=data.limits,
        shares=data.shares,
        hold_out=data.hold_out,
    )


def data_fingerprint(splits: Splits) -> str:
    """A hash of the corpus, however its sentences are split.

    It covers the held-out documents too, since they decide what training leaves out.
    """
    references = [list(map(joined, entry.references)) for entry in splits.validation_entries]
    labels = [document.labels for document in splits.validation if document.labels is not None]
    parts = [splits.train.fingerprint(), references, labels]
    return _FINGERPRINT_VERSION + hashlib.sha256(ascii(parts).encode()).hexdigest()


def is_same_data(stored: str, splits: Splits) -> bool:
    """Whether these splits have the fingerprint that a run of any version stored."""
    fingerprint = data_fingerprint if stored.startswith(_FINGERPRINT_VERSION) else first_fingerprint
    return fingerprint(splits) == stored
