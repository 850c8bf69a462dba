"""Coverage selection for a head that only scores sentences.

A logistic regression on each n-gram's count and on its sentences' scores forecasts the reference.
"""

from collections.abc import Sequence

import numpy as np

from extsum_jax.document import Document
from extsum_jax.rouge.ngrams import Ngrams
from extsum_jax.rouge.priors import look_up
from extsum_jax.rouge.public_priors import public_priors, with_public_priors
from extsum_jax.selection.coverage import CoverageChooser
from extsum_jax.selection.expected_rouge import ExpectedRouge, Forecast
from extsum_jax.selection.prediction import Chooser, Prediction
from extsum_jax.selection.readable import readable_sentences

_LEVELS = {"unigram": 16, "bigram": 3}
_MOST_DOCUMENTS = 500  # far more than some fifty weights need
_MOST_ROWS = 200_000
_BIGRAM_WEIGHT = 2.0
_PRIORS = (4000, 8000)  # unigrams and bigrams


def fit_coverage(
    documents: Sequence[Document], scores: Sequence[np.ndarray], is_public: bool = False
) -> dict[str, np.ndarray]:
    """Fit to documents that the head was not trained on, and its [sentences] scores of each."""
    pairs = [pair for pair in zip(documents, scores, strict=True) if pair[0].references]
    if not pairs:
        return {}
    pairs = pairs[:: max(1, -(-len(pairs) // _MOST_DOCUMENTS))]
    tables = public_priors((document for document, _ in pairs), _PRIORS, is_public)
    every_score = np.concatenate([values for _, values in pairs])
    tables["score_quantiles"] = _rounded(np.quantile(every_score, np.linspace(0, 1, 257)))
    features, counts, lengths = [], [], []
    for document, values in pairs:
        ngrams = Ngrams(document)
        *held, length = ngrams.counts_in(document.references[0])
        features.append(_features(tables, ngrams, values, document))
        counts.append(held)
        lengths.append((len(ngrams.unigram), length))
    for index, (order, levels) in enumerate(_LEVELS.items()):
        rows = np.concatenate([pair[index] for pair in features])
        count = np.concatenate([pair[index] for pair in counts])
        stride = len(rows) // _MOST_ROWS + 1
        tables[f"{order}_weights"] = _fit_levels(rows[::stride], count[::stride], levels)
    # The reference's length as a power of the document's, shrunk towards a constant.
    own, wanted = np.log1p(np.array(lengths, float)).T
    centred = own - own.mean()
    power = np.clip(centred @ wanted / (centred @ centred + 1), 0, 1)
    tables["length_regression"] = np.array([power, wanted.mean() - power * own.mean()])
    return tables


def without_private_text(tables: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Fitted tables of unknown origin, less all by which a phrase or document can be confirmed."""
    quantiles = {"score_quantiles": _rounded(tables["score_quantiles"])}
    return with_public_priors(tables, _PRIORS) | quantiles


def _rounded(scores: np.ndarray) -> np.ndarray:
    """An exact score would identify its sentence."""
    return scores.astype(np.float16).astype(np.float64)


def fitted_chooser(
    tables: dict[str, np.ndarray], document: Document, prediction: Prediction
) -> Chooser:
    """Coverage selection for one document. `tables` comes from `fit_coverage`."""
    ngrams, scores = Ngrams(document), prediction.scores
    logits = []
    for (order, levels), rows in zip(
        _LEVELS.items(), _features(tables, ngrams, scores), strict=True
    ):
        first, later = np.split(tables[f"{order}_weights"], [rows.shape[1]])
        further = (rows @ later[:-1])[:, None] + later[-1] * np.log(np.arange(1, levels))
        logits.append(np.column_stack([rows @ first, further]))
    length = np.expm1(tables["length_regression"] @ [np.log1p(len(ngrams.unigram)), 1])
    forecast = Forecast(logits[0], logits[1], length)
    objective = ExpectedRouge(ngrams, forecast, _BIGRAM_WEIGHT)
    return CoverageChooser(
        document, objective, readable_sentences(document), np.zeros(len(scores), bool)
    )


def _features(
    tables: dict[str, np.ndarray],
    ngrams: Ngrams,
    scores: np.ndarray,
    training_on: Document | None = None,
) -> list[np.ndarray]:
    """[unigrams, features] and [bigrams, features]."""
    # Ranks make the fit indifferent to the scale of a head's scores.
    edges = tables["score_quantiles"]
    above = (
        len(edges) - (np.searchsorted(edges, scores) + np.searchsorted(edges, scores, "right")) / 2
    )
    overall = -np.log((above + 1) / (len(edges) + 1))
    within = -np.log1p(np.searchsorted(np.sort(-scores), -scores))
    words = np.log1p(len(ngrams.unigram)) / 4
    features = []
    priors = look_up(tables, ngrams, training_on)
    for (ids, size), (documents, held, *_) in zip(
        ngrams.occurrences, (prior.T for prior in priors), strict=True
    ):
        count = np.log1p(np.bincount(ids, minlength=size))
        common = np.log1p(documents) / np.log(len(tables["counted"]) + 2)
        rate = np.log((held + 0.3) / (np.maximum(documents - held, 0) + 4))
        columns = [count, count**2 / 4, rate, np.full(size, words)]
        for strength in (overall, within):
            for sharpness in (0.5, 2):
                total = np.bincount(ids, np.exp(sharpness * strength)[ngrams.sentence], size)
                columns.append(np.log(total + 1e-9) / sharpness)
        plain = np.stack([np.ones(size), *columns], axis=1)
        features.append(np.hstack([plain, plain * common[:, None]]).astype(np.float32))
    return features


def _fit_levels(rows: np.ndarray, counts: np.ndarray, levels: int) -> np.ndarray:
    """Weights for "at least once", then for "once more" with the level's logarithm last."""
    reached = np.minimum(counts, levels - 1)
    row = np.repeat(np.arange(len(rows)), reached)
    level = np.arange(len(row)) - np.searchsorted(row, row) + 1
    later = _logistic(np.column_stack([rows[row], np.log(level)]), counts[row] > level)
    return np.append(_logistic(rows, counts > 0), later)


def _logistic(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Ridge logistic regression by Newton's method: [rows, features], [rows] -> [features]."""
    rows, weights = rows.astype(np.float64), np.zeros(rows.shape[1])
    for _ in range(12):
        chance = (1 + np.tanh(rows @ weights / 2)) / 2
        # The floor on the curvature keeps a step from overshooting on separable data.
        curvature = (rows.T * (chance * (1 - chance) + 1e-3)) @ rows + np.eye(len(weights))
        weights += np.linalg.solve(curvature, rows.T @ (labels - chance) - weights)
    return weights
