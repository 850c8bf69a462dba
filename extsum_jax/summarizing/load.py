"""A model's name becomes a Summarizer, which can be sent to other processes."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, NamedTuple

from extsum_jax.config import BUNDLED_MODELS, DEFAULT_ENCODER, PRECISIONS, require_choice
from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.selection.baselines import BASELINES
from extsum_jax.selection.prediction import Chooser, Prediction
from extsum_jax.selection.strategies import Selector
from extsum_jax.summarizing.summarizer import Summarizer
from extsum_jax.system.forks import is_forked_from_jax, refuse_if_forked

DEFAULT_MODEL = "general"


def load(model: str | os.PathLike[str] = DEFAULT_MODEL, precision: str = "float32") -> Summarizer:
    """A bundled model, run, checkpoint, exported folder, hub id, baseline or `kmeans[:ENCODER]`.

    `precision` is that of an encoder's matrix products.
    """
    require_choice("precision", precision, PRECISIONS)
    if isinstance(model, str) and model in BASELINES:
        predict = partial(_each, BASELINES[model])
        return Summarizer(model, predict, baseline=model, takes_queries=model == "bm25")
    if is_forked_from_jax():  # it fails when called: a pool would retry its initializer for ever
        refuse = refuse_if_forked
        return Summarizer(str(model), refuse, Selector(refuse), takes_queries=True, warm=refuse)
    portable = _Portable(*_load_network(model, precision))
    own = portable.summarizer()
    selector = replace(own.selector, coverage=own.selector.coverage and portable.coverage)
    return replace(own, predict=portable.predict, selector=selector, warm=portable.warm)


class _Source(NamedTuple):
    """What it takes to load the same model again, from any working folder."""

    model: str
    precision: str
    method: str = ""
    checksum: int = 0  # so that a cache keyed by the pickle, as in `datasets`, sees new weights


class _Portable:
    """Pickles as its source. It loads when first used, as a pool hangs if unpickling fails."""

    def __init__(self, source: _Source, loaded: Summarizer | None = None) -> None:
        self._source, self._loaded = source, loaded

    def __reduce__(self) -> tuple[Any, ...]:
        return _Portable, (self._source,)

    def summarizer(self) -> Summarizer:
        refuse_if_forked()
        self._loaded = self._loaded or _load_again(self._source)
        return self._loaded

    def predict(self, documents: Sequence[Document]) -> list[Prediction]:
        return self.summarizer().predict(documents)

    def coverage(self, document: Document, prediction: Prediction) -> Chooser | None:
        coverage = self.summarizer().selector.coverage
        return coverage(document, prediction) if coverage else None

    def warm(self) -> None:
        self.summarizer().warm_up()


def _load_network(model: str | os.PathLike[str], precision: str) -> tuple[_Source, Summarizer]:
    # JAX is imported only from here on, so that baselines and argument errors are instant.
    if isinstance(model, str) and model.partition(":")[0] == "kmeans":
        from extsum_jax.summarizing.kmeans import KMeans

        predict = KMeans(model.partition(":")[2] or DEFAULT_ENCODER, precision)
        summarizer = Summarizer("kmeans", predict, vocabulary=predict.vocabulary, baseline="kmeans")
        return _Source(model, precision), summarizer
    from extsum_jax.saved.models import load_model
    from extsum_jax.summarizing.predictor import checksum, saved_summarizer

    saved, name = load_model(model), os.fspath(model)
    if os.path.lexists(name) and model not in [each.name for each in BUNDLED_MODELS.iterdir()]:
        name = os.path.realpath(name)
    source = _Source(name, precision, saved.blueprint.config.method, checksum(saved))
    return source, saved_summarizer(saved, precision)


@lru_cache(maxsize=4)  # a pool unpickles its function anew for every task
def _load_again(source: _Source) -> Summarizer:
    from extsum_jax.methods.registry import use_method

    if source.method:  # the process that sent this had imported it already
        use_method(source.method)
    found, summarizer = _load_network(source.model, source.precision)
    if found.checksum != source.checksum:
        raise InputError(
            f"{source.model} has changed since it was loaded. Load it again, or use an export."
        )
    return summarizer


def _each(
    baseline: Callable[[Document], Prediction], documents: Sequence[Document]
) -> list[Prediction]:
    return list(map(baseline, documents))
