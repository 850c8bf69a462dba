"""Priors that a model may be shared with. Those of a private corpus would give its phrases away."""

from collections.abc import Iterable, Sequence

import numpy as np
from etils import epath

from extsum_jax.config import BUNDLED_MODELS
from extsum_jax.document import Document
from extsum_jax.rouge.priors import ORDERS, count_priors, count_to_beat
from extsum_jax.system.storage import Tensors, read_tensors

PUBLIC = "public"  # among a model's tables, it says that all were counted on public text


def public_priors(documents: Iterable[Document], kept: Sequence[int], is_public: bool) -> Tensors:
    """The corpus's own priors if it is public, and otherwise those of the `general` model."""
    priors = count_priors(documents, kept) if is_public else _general_priors(kept)
    return priors | {PUBLIC: np.ones(1, np.uint8)}


def with_public_priors(tables: Tensors, kept: Sequence[int]) -> Tensors:
    """Tables of unknown origin, with `general`'s priors unless they have a bundled model's."""
    bundled = (_bundled_tables(folder.name)["counted"] for folder in BUNDLED_MODELS.iterdir())
    is_bundled = any(np.array_equal(tables["counted"], counted) for counted in bundled)
    return tables | ({} if is_bundled else _general_priors(kept)) | {PUBLIC: np.ones(1, np.uint8)}


def _general_priors(kept: Sequence[int]) -> Tensors:
    tables = _bundled_tables("general")
    priors = {"counted": tables["counted"]}
    for order, size in zip(ORDERS, kept, strict=True):
        documents = tables[f"{order}_documents"]
        floor = np.maximum(tables[f"{order}_floor"], count_to_beat(documents, size) + 1)
        names = (f"{order}_{column}" for column in ("keys", "documents", "means"))
        priors |= {name: tables[name][documents >= floor] for name in names}
        priors[f"{order}_floor"] = floor
    return priors


def _bundled_tables(name: str) -> Tensors:
    return read_tensors(epath.Path(BUNDLED_MODELS / name / "tables.safetensors"))
