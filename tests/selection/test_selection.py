import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from extsum_jax import Document, InputError, Summarizer, load
from extsum_jax.selection.baselines import lexrank
from extsum_jax.selection.budget import Budget
from extsum_jax.selection.passages import best_passages
from extsum_jax.selection.prediction import Prediction, TokenScores
from extsum_jax.selection.strategies import Selector
from extsum_jax.summarizing.kmeans import kmeans

STRATEGIES = ["rank", "take_n_sents", "sum_of_sums"]


def by_number(seen=None):
    """Scores a sentence by the number it starts with."""

    def predict(documents):
        if seen is not None:
            seen.extend(documents)
        return [
            Prediction(np.array([float(text.split()[0]) for text in d.texts])) for d in documents
        ]

    return Summarizer("numbers", predict)


def padded(numbers, words):
    return [f"{number}{' word' * (words - 1)}" for number in numbers]


bodies = st.lists(
    st.builds(
        lambda n, words: padded([n], words)[0],
        st.integers(0, 9),
        st.sampled_from([1, 40, 150, 500]),
    ),
    min_size=1,
    max_size=40,
)


@given(bodies, st.integers(1, 45), st.sampled_from(STRATEGIES), st.booleans())
def test_exactly_n_distinct_sentences(body, count, strategy, blocking):
    summary = by_number()(body, sentences=count, strategy=strategy, block_trigrams=blocking)
    texts = [sentence.text for sentence in summary.sentences]
    assert len(texts) == len(set(texts)) == min(count, len(set(body)))
    assert list(summary.indices) == sorted(summary.indices)
    assert len(by_number()(body, ratio=1, strategy=strategy).indices) == len(set(body))


@given(bodies, st.integers(1, 900), st.sampled_from(STRATEGIES))
def test_a_word_budget_is_kept_unless_that_would_leave_nothing(body, words, strategy):
    summary = by_number()(body, words=words, strategy=strategy)
    assert len(summary.text.split()) <= words or len(summary.indices) == 1
    assert summary.indices


def test_ranking_is_across_chunks_but_take_n_sents_takes_one_from_each():
    body = padded([9, 8, 1, 2, 3, 4, 5, 0, 6], 120)  # three to a chunk
    assert by_number()(body, sentences=2).indices == (0, 1)
    assert by_number()(body, sentences=2, strategy="take_n_sents").indices == (0, 8)


def test_sum_of_sums_repeats_until_one_chunk_is_left():
    seen = []
    summary = by_number(seen)(padded(range(90), 40), sentences=2, strategy="sum_of_sums")
    assert [len(document.sentences) for document in seen] == [90, 30, 12, 6]
    assert summary.indices == (88, 89)
    assert len(summary.scores) == 90


def test_trigram_blocking_passes_over_a_near_repeat():
    body = ["9 the vote was close", "8 yes the vote was held", "7 turnout fell"]
    assert by_number()(body, sentences=2, block_trigrams=True).indices == (0, 2)


def test_a_repeat_in_another_case_or_spacing_is_not_picked_twice():
    assert by_number()(["9 Go home.", "9  go HOME.", "1 Stay."], sentences=2).indices == (0, 2)


@pytest.mark.parametrize(
    "options",
    [
        {"sentences": 0},
        {"ratio": 1.5},
        {"words": -1},
        {"sentences": 1, "words": 9},
        {"strategy": "best"},
    ],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        load("lead")("One. Two.", **options)


def test_blank_items_of_a_list_are_not_sentences():
    (pick,) = load("lead")(["", " ", "The cat sat.", "It left."], sentences=1).sentences
    assert (pick.text, pick.start) == ("The cat sat.", 3)


def test_kmeans_takes_the_first_sentence_of_a_usual_length_and_the_nearest_to_each_centre():
    texts = ["short", *(letter * 41 for letter in "abcdefg"), "h" * 600]
    vectors = np.array([[1.0], [900], [0], [1.1], [2], [50], [51.1], [52], [51]])
    choose = kmeans(Document.from_sentences("d", texts), vectors).choose
    assert sorted(choose(np.arange(9), Budget(3))) == [1, 3, 6]
    assert sorted(choose(np.arange(9), Budget(8))) == list(range(8))


def test_trigram_blocking_keeps_coverage_selection_on():
    def predict(documents):
        # Unlike the scores, this chooser likes the last sentences best.
        def choose(candidates, budget):
            return candidates[-budget.sentences :].tolist()

        return [Prediction(np.array([9.0, 1, 3, 2]), choose=choose) for _ in documents]

    model = Summarizer("sets", predict, Selector(lambda _, made: made.choose, "coverage"))
    body = ["far ahead by score", "turnout fell", "the vote was close", "the vote was held"]
    assert model(body, sentences=2).indices == (2, 3)
    assert model(body, sentences=2, block_trigrams=True).indices == (1, 2)
    assert model(body, sentences=2, strategy="rank").indices == (0, 2)
    assert len(model(body, sentences=4, block_trigrams=True).indices) == 4


def test_kmeans_runs_on_an_encoder(micro_encoder, quickstart):
    summarize, sample = load(f"kmeans:{micro_encoder}"), quickstart / "sample.txt"
    assert len(summarize(sample, sentences=2).indices) == 2
    assert summarize(sample) == summarize(sample)
    assert len(summarize(padded(range(30), 60), sentences=4, strategy="sum_of_sums").indices) == 4


def test_lexrank_is_the_stationary_distribution_of_the_similarity_graph():
    body = ["a b", "a b c", "c d", "a e e"]
    counts = np.array([[text.split().count(word) for word in "abcde"] for text in body])
    vectors = counts * np.log(5 / (counts > 0).sum(0))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    walk = vectors @ vectors.T / (vectors @ vectors.T).sum(0)
    expected = np.linalg.solve(np.eye(4) - 0.85 * walk, np.ones(4))
    scores = lexrank(Document.from_sentences("d", body)).scores
    np.testing.assert_allclose(scores, expected / expected.max(), atol=1e-3)


def test_passages_cross_sentences_but_not_what_lies_between_them():
    whole = Document.from_sentences(
        "d", ["a b c d e f", "g h i j k l", "HEADING", "m n o p q r s t u v"]
    )
    document = whole.keep([0, 1, 3])
    starts = np.array([i for i, letter in enumerate(whole.source) if letter.islower()])
    hot = np.array([whole.source[start] in "efghijklmn" for start in starts]) * 1.0
    tokens = TokenScores(hot, np.stack([starts, starts + 1], 1), np.repeat([0, 1, 2], [6, 6, 10]))
    passages = best_passages(document, tokens, words=10)
    assert [passage.text for passage in passages] == ["e f\ng h i j k l", "m n"]
    assert all(whole.source[p.start : p.end] == p.text for p in passages)
