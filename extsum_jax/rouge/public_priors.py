"""Priors that a model may be shared with. Those of a private corpus would give its phrases away."""

import logging
import zlib
from collections.abc import Iterable, Sequence

import numpy as np
from etils import epath

from extsum_jax.config import BUNDLED_MODELS
from extsum_jax.document import Document
from extsum_jax.rouge.priors import ORDERS, count_priors, count_to_beat
from extsum_jax.system.storage import Tensors, read_tensors

logger = logging.getLogger(__name__)
# These tables had no mark. They are known by the CRC-32 of their documents' fingerprints.
_BUNDLED_IN_FORMAT_1 = (0xDD0BD719, 0x7D6869B6)
PUBLIC = "public"  # among a model's tables, it says that all were counted on public text


def public_priors(documents: Iterable[Document], kept: Sequence[int], is_public: bool) -> Tensors:
    """The corpus's own priors if it is public, and otherwise those of the `general` model."""
    priors = count_priors(documents, kept) if is_public else _general_priors(kept)
    return marked_public(priors)


def with_public_priors(tables: Tensors, kept: Sequence[int]) -> Tensors:
    """Tables of unknown origin, with `general`'s priors unless they have a bundled model's."""
    if zlib.crc32(tables["counted"].tobytes()) not in _BUNDLED_IN_FORMAT_1:
        logger.warning("the model's word statistics may be private, so `general`'s replace them")
        tables = tables | _general_priors(kept)
    return marked_public(tables)


def marked_public(tables: Tensors) -> Tensors:
    """The tables, marked as public if they hold priors, so fine-tuning and export keep them."""
    return tables | {PUBLIC: np.ones(1, np.uint8)} if "counted" in tables else tables


def _general_priors(kept: Sequence[int]) -> Tensors:
    tables = read_tensors(epath.Path(BUNDLED_MODELS / "general" / "tables.safetensors"))
    priors = {"counted": tables["counted"]}
    for order, size in zip(ORDERS, kept, strict=True):
        documents = tables[f"{order}_documents"]
        floor = np.maximum(tables[f"{order}_floor"], count_to_beat(documents, size) + 1)
        names = (f"{order}_{column}" for column in ("keys", "documents", "means"))
        priors |= {name: tables[name][documents >= floor] for name in names}
        priors[f"{order}_floor"] = floor
    return priors
