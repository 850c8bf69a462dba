"""BERTSUM and ChunkSumm as whole networks, with random weights."""

import jax
import numpy as np
import pytest
from flax import linen as nn
from jax.flatten_util import ravel_pytree

from extsum_jax import Document, new_config
from extsum_jax.batching import blocks
from extsum_jax.batching.batches import BatchLimits
from extsum_jax.config import override
from extsum_jax.corpora.corpus import Corpus
from extsum_jax.encoder.pretrained import Pretrained
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.methods.chunksumm.network import ConvolutionHead
from extsum_jax.summarizing.predictor import Predictor
from extsum_jax.training.start import Start, initial_params

SMALL_CONVOLUTIONS = {"head.widths": (8, 8), "head.kernel_size": 5, "head.dilation_growth": 2}
VARIANTS = {
    "linear": ("bertsum", {}),
    "transformer": (
        "bertsum",
        {"head.kind": "transformer", "head.feed_forward": 16, "head.layers": 1},
    ),
    "papers": ("chunksumm", SMALL_CONVOLUTIONS | {"examples.cues": True}),
    "sentences": ("chunksumm", SMALL_CONVOLUTIONS | {"examples.unit": "sentence"}),
}


@pytest.fixture(scope="module")
def documents(quickstart):
    return list(Corpus(quickstart / "validation.jsonl"))[:3]


@pytest.fixture(scope="module")
def build(micro_encoder, documents):
    def predictor_and_params(variant, **changes):
        method, settings = VARIANTS[variant]
        config, encoder = new_config(method), Pretrained(str(micro_encoder))
        override(config, {"examples.max_tokens": 64} | settings | changes)
        blueprint = Blueprint(config, encoder.architecture, encoder.vocabulary())
        predictor = Predictor(blueprint)
        batch = predictor.method.batches(
            predictor.method.training_examples(documents)[0], BatchLimits()
        )[0]
        start = Start(blueprint, "", lambda: {"encoder": encoder.params()})
        return predictor, initial_params(start, predictor.method, batch)

    return predictor_and_params


def loss_and_gradient(method, params, examples, limits, seed):
    def loss(params, batch):
        return method.loss(method.network.apply({"params": params}, batch, seed), batch)

    compute = jax.jit(lambda batch: ravel_pytree(jax.value_and_grad(loss)(params, batch))[0])
    return sum(map(compute, method.batches(examples, limits)))


@pytest.mark.parametrize("variant", VARIANTS)
def test_scores_depend_on_neither_batch_mates_nor_the_call(build, documents, variant):
    predictor, params = build(variant)
    summarize = predictor.summarizer(params)
    together = [summary.scores for summary in summarize.pipe(documents)]
    assert together == [summary.scores for summary in summarize.pipe(documents)]
    for document, scores in zip(documents, together, strict=True):
        assert len(set(scores)) == len(document.sentences)
        np.testing.assert_allclose(summarize(document).scores, scores, atol=1e-5)


@pytest.mark.parametrize("variant", ["transformer", "papers"])
def test_packing_and_rematerializing_change_no_gradient_even_with_dropout(
    build, documents, variant
):
    (plain, params), (recomputing, _) = (
        build(variant),
        build(variant, **{"encoder.rematerialize": True}),
    )
    examples = [e for each in plain.method.training_examples(documents) for e in each]
    whole = loss_and_gradient(plain.method, params, examples, BatchLimits(1, 4096), np.uint32(7))
    split = loss_and_gradient(
        recomputing.method, params, examples, BatchLimits(3, 64), np.uint32(7)
    )
    np.testing.assert_allclose(split, whole, atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize("variant", ["transformer", "papers"])
def test_both_backends_give_the_same_loss_and_gradient(build, documents, variant):
    if not hasattr(pytest.importorskip("transformers"), "FlaxBertModel"):
        pytest.skip("transformers 5 has no FlaxBertModel")
    (packed, params), (wrapper, _) = (
        build(variant),
        build(variant, **{"encoder.backend": "transformers"}),
    )
    examples = [e for each in packed.method.training_examples(documents) for e in each]
    ours, theirs = (
        loss_and_gradient(predictor.method, params, examples, BatchLimits(1, 4096), None)
        for predictor in (packed, wrapper)
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_bertsum_loss_is_the_sum_of_each_chunks_mean_cross_entropy(build, documents):
    predictor, params = build("linear", **{"examples.max_tokens": 512})
    method, expected = predictor.method, 0
    examples = [chunk for (chunk,) in method.training_examples(documents)]
    for chunk, summary in zip(examples, predictor.summarizer(params).pipe(documents), strict=True):
        labels, scores = chunk["labels"][chunk["sentence"] >= 0], np.array(summary.scores)
        assert 1 <= labels.sum() <= 3
        expected -= np.log(np.where(labels, scores, 1 - scores)).mean()
    (batch,) = method.batches(examples, BatchLimits(4))
    assert method.loss(predictor.outputs(params, batch), batch) == pytest.approx(expected, abs=1e-4)


def test_training_drops_only_a_long_documents_short_chunks(build):
    method = build("linear", **{"examples.min_tokens": 30})[0].method
    long = Document.from_sentences(
        "d", ["the " * 50, "a " * 50, "eureka " * 20], [["the a eureka"]]
    )
    chunks, short = method.training_examples([long, long.keep([2])])
    assert [chunk["labels"].sum() for chunk in chunks] == [1, 1]
    assert len(short) == 1


@pytest.mark.parametrize("variant", ["linear", "papers", "sentences"])
def test_one_sentence_and_overlong_sentences_are_read_to_the_end(build, variant):
    predictor, params = build(variant, **{"examples.max_tokens": 512})
    summarize, long = predictor.summarizer(params), "the " * 700
    assert summarize("Only this.").text == "Only this."
    first, second = (summarize(["Short.", long + end], sentences=2) for end in ("a a a", "eureka"))
    assert first.sentences[1].text == long + "a a a"
    assert first.scores[1] != second.scores[1]


def test_convolutions_match_flax_and_stop_at_document_edges():
    head = ConvolutionHead((6, 4), 3, 2, "float32")
    states = np.random.default_rng(0).normal(size=(20, 5)).astype("f")
    segments = np.repeat(np.int32([1, 2]), [12, 8])
    params = head.init(jax.random.key(0), states, segments)["params"]

    def alone(hidden):
        for layer, width in enumerate(head.widths):
            weights = dict(params[f"convolution_{layer}"])
            weights["kernel"] = weights["kernel"].reshape(3, -1, width)
            convolution = nn.Conv(width, 3, kernel_dilation=2**layer)
            hidden = nn.gelu(convolution.apply({"params": weights}, hidden), approximate=False)
        return hidden @ params["score"]["kernel"] + params["score"]["bias"]

    expected = np.concatenate([alone(states[:12]), alone(states[12:])])
    np.testing.assert_allclose(
        head.apply({"params": params}, states, segments), expected, atol=1e-5
    )


def test_chunksumm_sees_across_blocks_and_windows_change_nothing(build, documents, monkeypatch):
    predictor, params = build("papers", **{"examples.cues": False})
    predict = predictor.summarizer(params).predict
    block = "the " * 62
    pair = [Document.from_sentences("d", [block, word]) for word in ("a", "eureka")]
    first, second = (prediction.tokens.probabilities for prediction in predict(pair))
    assert np.flatnonzero(abs(first - second) > 1e-6).tolist() == list(range(57, 63))

    long = Document.from_sentences(
        "d", [text for document in documents for text in document.texts] * 3
    )
    (whole,) = predict([long])
    monkeypatch.setattr(blocks, "WINDOW_BLOCKS", 4)
    (windowed,) = predict([long])
    assert len(whole.tokens.probabilities) > 8 * 64
    np.testing.assert_allclose(windowed.tokens.probabilities, whole.tokens.probabilities, atol=1e-5)
