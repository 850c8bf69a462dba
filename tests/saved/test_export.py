"""An export gives nothing of a private corpus away, and overwrites nothing."""

import numpy as np
import pytest

import extsum_jax
from extsum_jax import Document
from extsum_jax.config import override
from extsum_jax.methods.coverage.method import Coverage
from extsum_jax.rouge.ngrams import Ngrams
from extsum_jax.rouge.priors import look_up
from extsum_jax.selection.fitted_coverage import fit_coverage

SECRET = "Zorblat Quenneville owes 8831907 crowns."


def corpus(secret):
    texts = [[f"Report {n} is here.", secret, "It was filed on time."] for n in range(20)]
    return [Document.from_sentences(str(n), text, [text[:2]]) for n, text in enumerate(texts)]


def knows_the_secret(tables):
    unigrams, _ = look_up(tables, Ngrams(Document.from_sentences("probe", ["Zorblat"])))
    return bool(unigrams[1].any())


@pytest.mark.parametrize(
    ("public", "is_counted"),
    [((), False), (("a/open",), False), (("a/op", "b"), False), (("a/open", "b"), True)],
)
def test_only_a_corpus_that_is_all_public_is_counted(public, is_counted):
    config = extsum_jax.new_config("coverage")
    override(config, {"data.train": ["a/open/train.csv", "b/x.csv"], "data.public": list(public)})
    tables = Coverage.fit_tables(config, corpus(SECRET))
    assert knows_the_secret(tables) == ("profiles" in tables) == is_counted
    if not is_counted:
        others = Coverage.fit_tables(config, corpus("Something else."))
        np.testing.assert_equal(tables, others)
        np.testing.assert_equal(Coverage.inherit_tables(config, tables, corpus(SECRET)), others)


@pytest.mark.parametrize("is_public", [True, False])
def test_fitted_selection_counts_only_a_public_validation_split(is_public):
    tables = fit_coverage(corpus(SECRET), [np.array([0.5, 0.9, 0.1])] * 20, is_public)
    assert knows_the_secret(tables) == is_public


def test_a_file_in_the_way_is_kept(tmp_path):
    (tmp_path / "weights.safetensors").write_text("mine")
    with pytest.raises(extsum_jax.InputError, match=r"weights\.safetensors; name a new folder"):
        extsum_jax.export("dialogue", tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
