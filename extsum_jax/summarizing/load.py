"""A model's name becomes a Summarizer."""

import os

from extsum_jax.config import DEFAULT_ENCODER, PRECISIONS, require_choice
from extsum_jax.selection.baselines import BASELINES
from extsum_jax.summarizing.summarizer import Summarizer

DEFAULT_MODEL = "general"


def load(model: str | os.PathLike[str] = DEFAULT_MODEL, precision: str = "float32") -> Summarizer:
    """A bundled model, run, checkpoint, exported folder, hub id, baseline or `kmeans[:ENCODER]`.

    `precision` is that of an encoder's matrix products.
    """
    require_choice("precision", precision, PRECISIONS)
    if isinstance(model, str) and model in BASELINES:
        each = BASELINES[model]
        return Summarizer(
            model,
            lambda documents: list(map(each, documents)),
            baseline=model,
            takes_queries=model == "bm25",
        )
    # JAX is imported only from here on, so that baselines and argument errors are instant.
    from extsum_jax.saved.models import load_model
    from extsum_jax.summarizing.kmeans import KMeans
    from extsum_jax.summarizing.predictor import saved_summarizer

    if isinstance(model, str) and model.partition(":")[0] == "kmeans":
        predict = KMeans(model.partition(":")[2] or DEFAULT_ENCODER, precision)
        return Summarizer("kmeans", predict, vocabulary=predict.vocabulary, baseline="kmeans")
    return saved_summarizer(load_model(model), precision)
