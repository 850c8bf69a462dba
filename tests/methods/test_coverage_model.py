"""The coverage network with random weights, and the two bundled models."""

from functools import partial

import jax
import numpy as np
import pytest

import extsum_jax
from extsum_jax import Document, new_config
from extsum_jax.batching.batches import BatchLimits
from extsum_jax.config import BUNDLED_MODELS, override
from extsum_jax.corpora.corpus import Corpus
from extsum_jax.encoder.pretrained import Pretrained
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.methods.coverage.method import Coverage
from extsum_jax.methods.coverage.word_tokens import word_tokens
from extsum_jax.rouge.ngrams import Ngrams
from extsum_jax.rouge.scoring import rouge
from extsum_jax.summarizing.predictor import Predictor
from extsum_jax.training.start import parameter_shapes

SMALL = {"head.width": 4, "head.sentence_width": 4, "head.rounds": 1, "examples.max_tokens": 64}


@pytest.fixture(scope="module")
def documents(quickstart):
    return list(Corpus(quickstart / "validation.jsonl"))


@pytest.fixture(scope="module")
def general():
    return extsum_jax.load()


def random_model(documents, encoder=None, changes=None):
    config = new_config("coverage")
    override(config, SMALL | (changes or {}))
    parts = (encoder.architecture, encoder.vocabulary()) if encoder else (None, None)
    predictor = Predictor(Blueprint(config, *parts, Coverage.fit_tables(config, documents)))
    examples = [own[0] for own in predictor.method.training_examples(documents[:3])]
    shapes = parameter_shapes(
        predictor.method, predictor.method.batches(examples, BatchLimits())[0]
    )
    random = np.random.default_rng(0)
    params = jax.tree.map(lambda like: random.normal(0, 0.3, like.shape).astype("f"), shapes)
    return predictor, params, examples


def test_the_loss_is_the_counts_likelihood_plus_the_labels_and_the_length(documents):
    predictor, params, examples = random_model(documents)
    (batch,) = predictor.method.batches(examples[:1], BatchLimits())
    outputs, example = jax.device_get(jax.jit(predictor.outputs)(params, batch)), examples[0]

    def surprise(logit, happened):
        return happened * np.logaddexp(0, -logit) + (1 - happened) * np.logaddexp(0, logit)

    total = sum(map(surprise, outputs.sentences[0], example["sentence_label"]))
    for order, logits in (("unigram", outputs.unigrams[0]), ("bigram", outputs.bigrams[0])):
        for levels, count in zip(logits, example[f"{order}_count"].tolist(), strict=False):
            total += sum(surprise(logit, k < count) for k, logit in enumerate(levels[: count + 1]))
    (length,) = example["document_length"]
    error = abs(outputs.log_length[0, 0] - np.log1p(length))
    huber = error**2 / 2 if error < 0.5 else (error - 0.25) / 2
    expected = total / (length + 50) + huber / 2
    assert predictor.method.loss(outputs, batch) == pytest.approx(expected, rel=1e-4)


def test_with_an_encoder_and_dropout_packing_changes_no_gradient(documents, micro_encoder):
    predictor, params, examples = random_model(documents, Pretrained(str(micro_encoder)))
    method = predictor.method

    def loss(params, batch):
        return method.loss(predictor.outputs(params, batch), batch)

    def gradients_with_dropout(batch):
        def total(params):
            return method.loss(method.network.apply({"params": params}, batch, np.uint32(7)), batch)

        return jax.jit(jax.value_and_grad(total))(params)

    (together,), (apart,) = (method.batches(examples, BatchLimits(devices)) for devices in (1, 4))
    assert (len(together["word_unigram"]), len(apart["word_unigram"])) == (1, 4)
    (value, gradients), elsewhere = map(gradients_with_dropout, (together, apart))
    assert jax.jit(loss)(params, together) != pytest.approx(float(value), rel=1e-3)
    jax.tree.map(
        partial(np.testing.assert_allclose, rtol=1e-3, atol=1e-4), (value, gradients), elsewhere
    )
    assert all(np.isfinite(array).all() for array in jax.tree.leaves(gradients))
    assert np.abs(jax.tree.leaves(gradients["encoder"]["embeddings"])[-1]).max() > 0


def test_cached_states_give_what_the_frozen_encoder_does(documents, micro_encoder):
    frozen = {"encoder.name": str(micro_encoder), "encoder.frozen": True}
    found, encoder = [], Pretrained(str(micro_encoder))
    for changes in (frozen, frozen | {"examples.cache_states": True}):
        predictor, params, examples = random_model(documents, encoder, changes)
        params["encoder"] = encoder.params()
        (batch,) = predictor.method.batches(examples, BatchLimits())
        scores = jax.jit(predictor.outputs)(params, batch).sentences
        found.append(("tokens" in batch, scores[0, : len(examples[0]["sentence_label"])]))
    assert [has_tokens for has_tokens, _ in found] == [True, False]
    np.testing.assert_allclose(found[0][1], found[1][1], atol=5e-3)


def test_each_token_is_tied_to_its_word_across_blocks(micro_encoder):
    vocabulary = Pretrained(str(micro_encoder)).vocabulary()
    document = Document.from_sentences("d", ["The eureka, a.", "...", "A the"])
    found = word_tokens(document, Ngrams(document), vocabulary, 8)
    assert found["token_word"].tolist() == [0, 1, 2, 0, 3, 0, 0, 0, 0, 0, 0, 4, 5, 0]
    assert found["tokens"][[0, 7, 8, 13]].tolist() == [vocabulary.cls, vocabulary.sep] * 2


@pytest.mark.parametrize("name", ["general", "dialogue"])
def test_a_bundled_model_is_small_and_has_a_card(name):
    assert sum(path.stat().st_size for path in (BUNDLED_MODELS / name).iterdir()) < 10_000_000
    assert "Licence" in (BUNDLED_MODELS / name / "README.md").read_text()


def test_general_beats_lead_on_a_corpus_it_has_never_seen(general, documents):
    def score(model):
        summaries = model.pipe(documents)
        return np.mean([rouge(s.document, s.text.splitlines(), ["rouge1"]) for s in summaries])

    assert score(general) > score(extsum_jax.load("lead"))


def test_scores_depend_on_neither_batch_mates_nor_references_nor_case(general, documents):
    for document, together in zip(documents[:4], general.pipe(documents), strict=False):
        assert general(document.texts).indices == together.indices
        lower = general([text.lower() for text in document.texts])
        np.testing.assert_allclose(lower.scores, together.scores, atol=1e-5)


def test_odd_documents_get_a_summary(general):
    assert general("Hi").text == "Hi"
    assert general(["...", "A real sentence stands between two empty ones.", ""]).indices == (1,)
    assert np.isfinite(general("word " * 3000).scores).all()


def test_a_summary_in_chinese_is_short_and_on_the_topic(general):
    on_topic = [
        "市政府今天宣布，新的地铁线路将在明年春天开通。",
        "新的地铁线路连接机场和市中心，全长四十公里。",
        "市政府表示，地铁开通以后，从机场到市中心只要半个小时。",
        "地铁线路的建设用了五年，共有二十个车站。",
    ]
    asides = [
        "昨晚下了一场小雨。",
        "一位老人正带着孙女买水果。",
        "路边那家面馆换过三次老板。",
        "有游客拍照留念，随后乘船离去。",
        "附近学校刚刚举行完运动会。",
        "傍晚风很大，记者只好提前回家。",
    ]
    texts = [on_topic[0], *asides[:2], *on_topic[1:3], *asides[2:5], on_topic[3], asides[5]]
    picked = general("".join(texts)).text.splitlines()
    assert 1 <= len(picked) <= 4
    assert set(picked) <= set(on_topic)


def test_dialogue_finds_the_request_among_the_pleasantries():
    turns = [
        "#Person1#: Good morning.",
        "#Person2#: Good morning, how are you doing today?",
        "#Person1#: I want to book a double room for three nights in June.",
        "#Person2#: Let me see.",
        "#Person2#: Yes, that is fine with us.",
        "#Person1#: Thank you very much, and goodbye.",
    ]
    assert extsum_jax.load("dialogue")(turns, sentences=1).indices == (2,)
