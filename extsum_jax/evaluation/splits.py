"""The documents that systems are scored on: the user's files, or a split of a run's corpus."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from etils import epath

from extsum_jax.corpora.configured import config_splits, is_same_data
from extsum_jax.corpora.corpus import Corpus
from extsum_jax.corpora.fields import NO_FIELD, Fields
from extsum_jax.corpora.paths import bare_name
from extsum_jax.document import Document
from extsum_jax.errors import InputError

logger = logging.getLogger(__name__)
SPLITS = ("validation", "test")


@dataclass(frozen=True)
class TestSet:
    name: str
    documents: Iterable[Document]  # read once
    corpus: Corpus | None = None  # which counts the documents that it skips
    limit: int | None = None  # on how many of the documents are scored

    @classmethod
    def named(
        cls,
        specs: Sequence[str],
        documents: Iterable[Document],
        corpus: Corpus | None = None,
        split: str = "test",
    ) -> Self:
        """Files are often just called "test", so the name includes their folder's."""
        paths = [Path(spec) for spec in specs]
        names = [f"{path.absolute().parent.name}/{bare_name(path).rstrip('*')}" for path in paths]
        shown = [
            spec if spec.startswith("tfds:") else name
            for spec, name in zip(specs, names, strict=True)
        ]
        name = " + ".join(dict.fromkeys(shown))
        is_said = split == "test" or name.endswith(split)
        return cls(name if is_said else f"{name} ({split} split)", documents, corpus)


def own_split(runs: Sequence[str], split: str, fields: Fields) -> TestSet:
    """That split of the first run's corpus."""
    if not runs:
        raise InputError(f"give --test: only a run has a {split} split of its own")
    from extsum_jax.saved.files import ModelFolder

    first, *others = (ModelFolder(epath.Path(run)) for run in runs)
    config = first.config()
    splits = config_splits(config)
    if not is_same_data(first.manifest["data"], splits):
        raise InputError(f"the corpus of {runs[0]} has changed since it was trained; give --test")
    for other in others:
        if other.manifest["data"] != first.manifest["data"]:
            logger.warning(
                "this is the %s split of %s; %s had other data or splits, and may have seen it",
                *(split, first.path, other.path),
            )
    documents = getattr(splits, split)
    if fields.query == NO_FIELD:
        documents = [replace(document, query=None) for document in documents]
    if fields not in (Fields(), Fields(query=NO_FIELD)):
        logger.warning("a run's own split is read with its config's fields; these are for --test")
    return TestSet.named(config.data[split] or config.data.train, documents, split=split)
