"""Matching a query to a document, learning to answer queries, and `general`'s answers."""

import json
from dataclasses import replace

import numpy as np
import pytest

import extsum_jax
from extsum_jax import Document, InputError, new_config
from extsum_jax.config import BUNDLED_MODELS
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.methods.coverage.method import Coverage
from extsum_jax.methods.coverage.queries import QueryMatch
from extsum_jax.methods.coverage.word_vectors import word_vector_tables, word_vectors
from extsum_jax.rouge.ngrams import Ngrams
from extsum_jax.system.storage import read_tensors

# Model-written.
LEASE = [
    "This agreement lets the flat on the second floor of the old mill for two years.",
    "The flat has two bedrooms, a kitchen and a small balcony that faces the river.",
    "The tenant pays a rent of nine hundred pounds on the first day of each month.",
    "Rent that is more than a week late bears interest at four percent a year.",
    "The landlord repairs the roof, the boiler and the pipes at no charge to the tenant.",
    "The tenant must report any leak or other damage within three days of finding it.",
    "No dog or other animal may be kept in the flat without written permission.",
    "Visitors may stay for up to two weeks, and may park in the yard behind the mill.",
    "Either side may terminate the agreement by giving two months of notice in writing.",
    "When the tenant leaves, the keys go back to the office on the ground floor.",
]


@pytest.fixture(scope="module")
def general():
    return extsum_jax.load()


def general_tables():
    return read_tensors(BUNDLED_MODELS / "general" / "tables.safetensors")


def matched(query, texts=LEASE, sections=None):
    document = replace(Document.from_sentences("d", texts, sections=sections), query=query)
    return QueryMatch(general_tables(), document, Ngrams(document))


@pytest.mark.parametrize(
    ("query", "index"),
    [("When is the rent paid?", 2), ("termination", 8), ("Can I have a pet?", 6), ("repairs", 4)],
)
def test_general_finds_the_clause_that_is_asked_for(general, query, index):
    assert general(LEASE, query=query, sentences=1).indices == (index,)


@pytest.mark.parametrize("query", ["a recipe for banana cake", "Who won the football?", "量子力学"])
def test_an_unrelated_query_gets_no_summary(general, query):
    summary = general(LEASE, query=query, sentences=2)
    assert summary.is_unanswered
    assert summary.indices == ()


@pytest.mark.parametrize(
    "query",
    [
        "outcome",
        "What are the key takeaways?",
        "rent in Zorblax",
        "boilers, tennis, opera, glaciers, pasta, zebras",
    ],
)
def test_a_general_or_partly_matched_query_is_answered(query):
    assert matched(query).bears_on_document()


def test_a_heading_counts_as_words_of_its_sentences():
    sections = ["Premises"] * 8 + ["Eviction"] * 2
    match = matched("eviction", sections=sections)
    assert match.bears_on_document()
    assert set(np.argsort(-match.sentence_scores()["sentence"])[:2]) == {8, 9}


def test_answers_depend_on_neither_batch_mates_nor_the_querys_case(general):
    lease = Document.from_sentences("d", LEASE)
    batch = [replace(lease, query=query) for query in ("the rent", None, "THE RENT", "visitors")]
    asked, plain, shouted, _ = general.pipe(batch)
    np.testing.assert_allclose(asked.scores, general(LEASE, query="the rent").scores, atol=1e-5)
    np.testing.assert_allclose(asked.scores, shouted.scores, atol=1e-5)
    np.testing.assert_allclose(plain.scores, general(LEASE).scores, atol=1e-5)


def test_a_huge_query_is_refused(general):
    with pytest.raises(InputError, match="more than 10,000 characters"):
        general(LEASE, query="rent " * 3000)


def test_a_model_takes_queries_only_if_its_corpus_has_them():
    config, plain = new_config("coverage"), Document.from_sentences("d", LEASE, [LEASE[2:3]])
    for document in (plain, replace(plain, query="rent")):
        tables = Coverage.fit_tables(config, [document])
        method = Coverage(Blueprint(config, tables=tables), "float32")
        assert method.takes_queries == bool(document.query)
        if not method.takes_queries:
            with pytest.raises(InputError, match="--query-field none"):
                method.training_examples([replace(plain, query="rent")])
    (asked,), (unasked,) = method.training_examples([document, plain])
    assert {k: v.shape for k, v in asked.items()} == {k: v.shape for k, v in unasked.items()}


def test_word_vectors_keep_the_embedding_tables_angles(micro_encoder):
    from safetensors.numpy import load_file

    vocabulary = (micro_encoder / "vocab.txt").read_text().split()
    assert json.loads((micro_encoder / "config.json").read_text())["hidden_size"] < 128
    words = [word for word in vocabulary if word.isalpha() and len(word) <= 3][:20]  # unstemmed
    table = load_file(micro_encoder / "model.safetensors")["embeddings.word_embeddings.weight"]
    rows = table[[vocabulary.index(word) for word in words]]
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    ngrams = Ngrams(Document.from_sentences("d", [*words, "zorblax"]))
    *known, unknown = word_vectors(word_vector_tables(str(micro_encoder)), ngrams)[ngrams.unigram]
    cosines = np.array(known) @ np.array(known).T
    assert np.corrcoef(cosines.ravel(), (rows @ rows.T).ravel())[0, 1] > 0.9
    assert not unknown.any()


def test_a_sentence_is_direct_if_it_holds_what_the_query_names_or_its_speaker_does():
    assert matched("How many visitors may park?").directness().argmax() == 7
    assert not matched("A summary").directness().any()
    document = Document.from_sentences("d", LEASE)
    spoken = [
        s._replace(speaker="Agent" if i % 2 else "Owner") for i, s in enumerate(document.sentences)
    ]
    document = replace(document, sentences=tuple(spoken), query="What did the agent say?")
    directness = QueryMatch(general_tables(), document, Ngrams(document)).directness()
    assert np.flatnonzero(directness > 0.5).tolist() == [1, 3, 5, 7, 9]
