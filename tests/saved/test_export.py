"""An export gives nothing of a private corpus away, and overwrites nothing."""

import json
import re
import shutil
from contextlib import closing

import jax
import numpy as np
import pytest
from etils import epath

import extsum_jax
from extsum_jax import Document
from extsum_jax.config import override
from extsum_jax.methods.coverage.method import Coverage
from extsum_jax.rouge.ngrams import Ngrams
from extsum_jax.rouge.priors import look_up
from extsum_jax.saved.ancestry import ancestors_of, model_and_ancestors, starting_ancestors
from extsum_jax.saved.checkpoints import Checkpoints
from extsum_jax.saved.files import ModelFolder
from extsum_jax.saved.models import load_model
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


def card_of(folder):
    """Without its tables' padding."""
    return re.sub(" +", " ", (folder / "README.md").read_text())


def test_the_card_has_the_runs_scores_and_versions_and_nothing_private(micro_run, tmp_path):
    extsum_jax.export(micro_run, tmp_path)
    card, manifest = card_of(tmp_path), (tmp_path / "model.json").read_text()
    scores = json.loads((micro_run / "model.json").read_text())["test_scores"]["systems"]
    assert f"| this model | {next(iter(scores.values()))['rouge1']['mean']:.2f}" in card
    assert f"jax {jax.__version__}" in card
    assert "| a local encoder | not found |" in card
    for private in ("micro", "encoder0", ".jsonl", str(micro_run.parent)):
        assert private not in card + manifest


def test_licences_are_followed_through_the_models_that_a_model_came_from(tmp_path):
    first, second = tmp_path / "alice", tmp_path / "second"
    extsum_jax.export("dialogue", first)
    (first / "README.md").write_text("---\nlicense: [mit, bsd]\n---\nAlice's.")
    extsum_jax.export(first, second)
    assert (
        "| a local model | mit and bsd |\n"
        "| the model dialogue, bundled with extsum-jax | cc-by-nc-sa-4.0 |"
    ) in card_of(second)
    assert "alice" not in (card_of(second) + (second / "model.json").read_text()).lower()
    assert model_and_ancestors("general")[0]["licence"] == "apache-2.0"


def test_a_relative_folder_is_not_taken_for_a_hub_id(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "alice" / "bert").mkdir(parents=True)
    settings = {"init": "", "init_encoder": "", "encoder.name": "alice/bert"}
    unnamed = [{"kind": "encoder", "source": "local", "name": "", "licence": ""}]
    assert starting_ancestors(settings) == unnamed
    (tmp_path / "model.json").write_text(json.dumps({"format": 1, "config": settings}))
    assert ancestors_of(ModelFolder(tmp_path)) == unnamed


def test_a_users_own_card_is_kept(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    extsum_jax.export("dialogue", tmp_path)
    assert card_of(tmp_path) == "mine"


def test_the_best_checkpoints_are_averaged(micro_run, tmp_path):
    run = shutil.copytree(micro_run, tmp_path / "run", ignore=shutil.ignore_patterns("best"))
    params = load_model(micro_run).params
    with closing(Checkpoints(epath.Path(run), 3, lambda: None)) as checkpoints:
        for step, score in ((1, 2.0), (2, 9.0), (3, 4.0)):
            checkpoints.save_if_best(step, jax.tree.map(lambda a, s=score: a * s, params), score)
    extsum_jax.export(run, tmp_path / "mean", average=2)
    mean = load_model(tmp_path / "mean").params
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b * 6.5, rtol=1e-6), mean, params)
    assert "| 2 | 9.00 |\n| 3 | 4.00 |" in card_of(tmp_path / "mean")
    assert "| this model |" not in card_of(tmp_path / "mean")
    with pytest.raises(extsum_jax.InputError, match="too few to average 4"):
        extsum_jax.export(run, tmp_path / "four", average=4)


def test_a_file_in_the_way_is_kept(tmp_path):
    (tmp_path / "weights.safetensors").write_text("mine")
    with pytest.raises(extsum_jax.InputError, match=r"weights\.safetensors; name a new folder"):
        extsum_jax.export("dialogue", tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
