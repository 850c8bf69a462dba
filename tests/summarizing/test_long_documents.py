"""One important sentence is planted after token 20,000, and every path must find it."""

import json

import numpy as np
import pytest

import extsum_jax
from extsum_jax.config import override

TINY = "google/bert_uncased_L-2_H-128_A-2"
FILLER = ["the", "a", "and", "of", "to", "in", "it", "was", "is", "for"]
PLANTED = "eureka eureka eureka eureka eureka eureka eureka eureka"


def body(random, sentences, planted_at):
    texts = [" ".join(random.choice(FILLER, 8)) for _ in range(sentences)]
    texts[planted_at] = PLANTED
    return texts


@pytest.fixture(scope="module")
def trained(pretrained, tmp_path_factory):
    pretrained(TINY)  # a random encoder could not tell which words follow which [CLS]
    folder, random = tmp_path_factory.mktemp("planted"), np.random.default_rng(0)
    records = [{"text": body(random, 12, i % 12), "summary": "eureka eureka"} for i in range(60)]
    (folder / "corpus.jsonl").write_text("\n".join(map(json.dumps, records)))
    shared = {
        "data.train": [str(folder / "corpus.jsonl")],
        "encoder.name": TINY,
        "train.epochs": 8,
        "train.batch_size": 4,
        "train.learning_rate": 5e-4,
        "train.head_rate_scale": 10,
        "runtime.tokens_per_device": 512,
        "train.validations": 1,
    }
    changes = {
        "bertsum": {"examples.max_tokens": 128},
        "chunksumm": {"examples.max_tokens": 128, "head.widths": (8,), "encoder.frozen": True},
    }
    for method, own in changes.items():
        config = extsum_jax.new_config(method)
        override(
            config,
            shared
            | own
            | ({"init_encoder": str(folder / "bertsum")} if method == "chunksumm" else {}),
        )
        extsum_jax.train(config, folder / method)
    return folder


@pytest.fixture(scope="module")
def book():
    return body(np.random.default_rng(1), 2700, 2600)  # eight tokens to a sentence


@pytest.mark.parametrize("method", ["bertsum", "chunksumm"])
def test_every_strategy_finds_it(trained, book, method):
    summarize = extsum_jax.load(trained / method)
    for strategy in ("rank", "take_n_sents", "sum_of_sums", "coverage"):
        summary = summarize(book, sentences=1, strategy=strategy)
        assert (strategy, summary.indices) == (strategy, (2600,))
        assert len(summary.scores) == 2700


def test_passages_find_it(trained, book):
    summary = extsum_jax.load(trained / "chunksumm")(book, words=8, passages=True)
    assert summary.text == PLANTED


def test_kmeans_finds_it(micro_encoder, book):
    summarize = extsum_jax.load(f"kmeans:{micro_encoder}")
    shuffled = [" ".join(np.random.default_rng(i).permutation(FILLER)) for i in range(2700)]
    shuffled[2600] = PLANTED
    assert 2600 in summarize(shuffled, sentences=3).indices
    assert 2600 in summarize(shuffled, sentences=3, strategy="sum_of_sums").indices


def test_a_frozen_encoder_comes_from_the_other_run_unchanged_and_has_no_optimizer_state(trained):
    import jax
    import orbax.checkpoint as ocp

    from extsum_jax.saved.models import load_model

    source, frozen = (
        load_model(trained / run).params["encoder"]
        for run in ("bertsum", "chunksumm/checkpoints/latest")
    )
    jax.tree.map(np.testing.assert_array_equal, source, frozen)
    (saved,) = (trained / "chunksumm/checkpoints/latest").glob("*/optimizer")
    state = ocp.PyTreeCheckpointer().metadata(saved).item_metadata.tree
    names = " ".join(jax.tree_util.keystr(path) for path, _ in jax.tree.leaves_with_path(state))
    assert "convolution_0" in names
    assert "encoder" not in names


def test_chunksumm_is_evaluated_with_token_auc(trained):
    assert extsum_jax.evaluate(trained / "chunksumm").systems[0].aucs["token_auc"] > 0.95
