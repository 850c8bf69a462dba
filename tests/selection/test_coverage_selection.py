"""N-gram counts, soft labels, expected ROUGE and the choice of sentences, without a network."""

from collections import Counter
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenizers import DefaultTokenizer

from extsum_jax import Document
from extsum_jax.document import single_spaced
from extsum_jax.methods.coverage.familiarity import unfamiliarity, word_profiles
from extsum_jax.methods.coverage.openers import OpenerCounts, dependent_sentences
from extsum_jax.rouge.ngrams import START, Ngrams
from extsum_jax.rouge.oracle import Oracle, sentence_labels
from extsum_jax.rouge.priors import count_priors, look_up
from extsum_jax.rouge.words import count_words
from extsum_jax.selection.budget import Budget
from extsum_jax.selection.coverage import CoverageChooser
from extsum_jax.selection.expected_rouge import ExpectedRouge, Forecast, Preferences
from extsum_jax.selection.fitted_coverage import fit_coverage, fitted_chooser
from extsum_jax.selection.prediction import Prediction
from extsum_jax.selection.readable import _ALIKE, _PIECE, _piece_kinds, readable_sentences

WORDS = ["cats", "cat", "Running", "runs", "the", "of", "river", "bank", "42", "slowly", "green"]
SEEDS = range(12)
tokenize = DefaultTokenizer(use_stemmer=True).tokenize


def random_sentences(random, count, words=WORDS):
    return [" ".join(random.choice(words, random.integers(1, 12))) + "." for _ in range(count)]


def random_document(seed, sentences=9):
    random = np.random.default_rng(seed)
    reference = random_sentences(random, 3, [*WORDS, "absent"])
    return Document.from_sentences(str(seed), random_sentences(random, sentences), [reference])


def random_chooser(seed, sentences=9):
    random, document = np.random.default_rng(seed), random_document(seed, sentences)
    ngrams = Ngrams(document)
    logits = [random.normal(-1, 2, (size, 3)) for _, size in ngrams.occurrences]
    return chooser(document, ExpectedRouge(ngrams, Forecast(*logits, 15), 1.0))


def chooser(document, objective, dependent=None):
    if dependent is None:
        dependent = np.zeros(len(document.sentences), bool)
    return CoverageChooser(document, objective, readable_sentences(document), dependent)


@pytest.mark.parametrize("seed", SEEDS)
def test_reference_counts_are_those_of_rouge_scores_tokens(seed):
    document = random_document(seed)
    ngrams, words = Ngrams(document), tokenize(" ".join(document.references[0]))
    unigrams, bigrams, length = ngrams.counts_in(document.references[0])
    assert [ngrams.stems[i] for i in ngrams.unigram] == tokenize(document.source)
    assert length == len(words)
    assert unigrams.tolist() == [words.count(stem) for stem in ngrams.stems]
    wanted = Counter(pairwise(words))
    wanted.update((ngrams.stems[START], tokenize(text)[0]) for text in document.references[0])
    assert bigrams.tolist() == [wanted[ngrams.stems[a], ngrams.stems[b]] for a, b in ngrams.pairs]


@pytest.mark.parametrize("seed", SEEDS)
def test_with_a_certain_forecast_expected_rouge_is_rouge(seed):
    document = random_document(seed)
    ngrams, reference = Ngrams(document), " ".join(document.references[0])
    *counts, length = ngrams.counts_in(document.references[0])
    certain = Forecast(*(np.where(c[:, None] > np.arange(30), 40.0, -40) for c in counts), length)
    unigrams_only, both = (ExpectedRouge(ngrams, certain, weight) for weight in (0, 1))
    for added in (0, 3, 8):
        texts = [document.texts[i] for i in (2, 5, added)]
        actual = RougeScorer(["rouge1"], use_stemmer=True).score(reference, " ".join(texts))
        score = unigrams_only.scores_with([2, 5])[1][added]
        assert score == pytest.approx(actual["rouge1"].fmeasure)
        pairs = Counter(pair for text in texts for pair in pairwise(tokenize(text)))
        hits = (pairs & Counter(pairwise(tokenize(reference)))).total()
        bonus = 2 * hits / (length + len(tokenize(" ".join(texts))))
        assert both.scores_with([2, 5, added])[0] == pytest.approx(score + bonus)


def test_an_uncertain_forecast_gives_the_mean_over_references():
    document = Document.from_sentences("d", ["go go go"])
    halves = Forecast(np.zeros((2, 2)), np.zeros((2, 1)), 7)
    # Unigram hits: 1/2 + 1/4 + 0. Bigram hits: 1/2 + 0, at twice the weight.
    assert ExpectedRouge(Ngrams(document), halves, 2).scores_with([0])[0] == 2 * 1.75 / 10


def test_the_search_nearly_always_finds_the_best_set():
    shortfalls = []
    for seed in range(30):
        chooser = random_chooser(seed, 8)
        pool = np.flatnonzero(chooser.readable)
        sets = [s for size in range(1, 5) for s in combinations(pool, size)]
        for budget, allowed in ((Budget(), sets), (Budget(2), [s for s in sets if len(s) == 2])):
            if allowed:
                best = max(chooser.objective.scores_with(s)[0] for s in allowed)
                found = chooser.objective.scores_with(chooser(np.arange(8), budget))[0]
                shortfalls.append(1 - found / best)
    assert np.mean(np.abs(shortfalls) < 1e-6) > 0.85
    assert max(shortfalls) < 0.1


@pytest.mark.parametrize("seed", SEEDS)
def test_every_budget_is_honoured(seed):
    chooser = random_chooser(seed, 12 if seed % 2 else 150)
    texts = chooser.document.texts
    candidates = np.arange(len(texts))[seed % 3 :: 1 + seed % 2]
    for budget in (Budget(1), Budget(5), Budget(100), Budget(999), Budget(ratio=0.3), Budget()):
        chosen = chooser(candidates, budget)
        assert set(chosen) <= set(candidates)
        assert len(set(chosen)) == len(chosen) > 0
        assert budget.sentence_count(len(candidates)) in (None, len(chosen))
    for words in (1, 6, 30, 400):
        chosen = chooser(candidates, Budget(words=words))
        fits = any(count_words(texts[i]) <= words for i in candidates)
        assert sum(count_words(texts[i]) for i in chosen) <= words if fits else len(chosen) == 1
        assert chosen


def test_a_long_summary_takes_few_passes_over_the_document(monkeypatch):
    chooser, passes = random_chooser(0, 6000), []
    scores_with = chooser.objective.scores_with
    monkeypatch.setattr(
        chooser.objective, "scores_with", lambda chosen: passes.append(1) or scores_with(chosen)
    )
    assert len(set(chooser(np.arange(6000), Budget(ratio=0.3)))) == 1800
    assert len(passes) < 120


def readable(texts, sections=None):
    return readable_sentences(Document.from_sentences("d", texts, sections=sections))


def test_debris_is_not_readable():
    good = [
        "The new method halves the error on all three benchmarks.",
        'She said: "Nobody will be sent home this year."',
        "We find that the mass @xmath3 grows with the redshift of the cluster .",
        "Mortality fell from 12.5% to 7.1% (p < 0.01) in the treated group.",
        "Google、Apple 和 Amazon 今天都发布了新的产品。",
    ]
    bad = [
        "3.2 Experimental setup and the data we used",
        "See Table 2.",
        ", it is important that the controls are recruited with care .",
        "where @xmath1 , @xmath2 and @xmath3 = @xmath4 ( 3 ) .",
        "0.91 0.88 0.75 12 14 BERT 0.93 0.90.",
        "Tau Propagation Pathways on the Cortical Surface.",
        "Table 3 shows the number of beds in each province.",
        "Third, the method is cheap to run on ordinary hardware.",
        "(Note the use of the second form in this example.)",
        "The remaining options are described in section 4.11.",
    ]
    assert readable(good + bad).tolist() == [True] * 5 + [False] * 10


def test_case_and_full_stops_count_only_where_the_document_uses_them():
    tail, chat = "learning efficient rules of thumb.", "see you at the station then"
    prose = ["The train leaves at noon."] * 9
    assert readable([tail, chat, *prose * 2])[:3].tolist() == [False, False, True]
    assert readable([tail, chat, chat]).all()


def test_run_in_headings_and_back_matter_are_not_readable():
    long = "This sentence runs on and on " + "and on " * 8 + "before it stops."
    texts = ["Impact of using pre-trained models.", long, long]
    assert readable(texts, ["Results", "Results", "7 Broader Impact"]).tolist() == [0, 1, 0]


def test_a_text_in_another_style_is_unfamiliar():
    random, words = np.random.default_rng(0), [f"w{number}" for number in range(40)]

    def text(odds):
        drawn = random.choice(words, random.integers(200, 900), p=odds / odds.sum())
        return Document.from_sentences("d", [" ".join(drawn)])

    falling, rising = 1 / np.arange(1, 41), 1 / np.arange(40, 0, -1)
    tables = word_profiles([text(falling) for _ in range(60)])
    assert np.median([unfamiliarity(tables, Ngrams(text(falling))) for _ in range(9)]) == 0
    assert unfamiliarity(tables, Ngrams(text(rising))) == 1


def test_soft_labels_credit_a_near_copy_of_the_best_sentence():
    texts = ["Cats chase mice at night.", "Cats chase mice at dusk.", "Stocks fell."]
    document = Document.from_sentences("d", texts, [["Cats chase mice at night."]])
    assert sentence_labels(document, extracts=2).tolist() == [1, 0.5, 0]


@pytest.mark.parametrize("seed", SEEDS)
def test_one_extract_gives_the_oracles_labels(seed):
    document = random_document(seed)
    assert set(np.flatnonzero(sentence_labels(document, extracts=1))) == set(
        Oracle(document).extract()
    )
    assert (
        0
        <= sentence_labels(document, extracts=4).min()
        <= sentence_labels(document, extracts=4).max()
        <= 1
    )


def test_a_training_documents_priors_are_those_of_the_other_documents():
    documents = [random_document(seed) for seed in range(10)]
    own, ngrams = documents[0], Ngrams(documents[0])
    with_it = count_priors([*documents, own], (99, 999))  # twice, and counted once
    without = count_priors(documents[1:], (99, 999))
    expected = look_up(without, ngrams)
    assert expected[0][ngrams.stems.index("river"), :2].tolist() == pytest.approx(
        [
            sum("river" in other.source for other in documents[1:]),
            sum("river" in o.source and "river" in str(o.references) for o in documents[1:]),
        ],
        abs=0.01,
    )
    for tables in (with_it, without):
        for found, wanted in zip(look_up(tables, ngrams, own), expected, strict=True):
            np.testing.assert_allclose(found, wanted, atol=0.02)


def test_fitted_coverage_follows_the_scores_learns_the_length_and_avoids_repeats():
    random, words = np.random.default_rng(0), [f"word{a}{b}x" for a in "abcdefg" for b in "hijklmn"]

    def scored_document():
        texts = [" ".join(random.choice(words, 7)) + "." for _ in range(12)]
        wanted = sorted(random.choice(11, 3, replace=False))
        texts[11] = texts[wanted[0]].replace(".", "!")
        scores = np.isin(np.arange(12), [*wanted, 11]) + random.uniform(0, 0.2, 12)
        return Document.from_sentences("d", texts, [[texts[i] for i in wanted]]), scores

    tables = fit_coverage(*zip(*(scored_document() for _ in range(60)), strict=True))
    for document, scores in (scored_document() for _ in range(5)):
        chosen = fitted_chooser(tables, document, Prediction(scores))(np.arange(12), Budget())
        picked = sorted(document.texts[index][:-1] for index in chosen)
        assert picked == sorted(text[:-1] for text in document.references[0])


def test_coverage_can_be_fitted_to_one_sentence_and_constant_scores():
    document = Document.from_sentences("d", ["Hello."], [["Goodbye."]])
    tables = fit_coverage([document], [np.zeros(1)])
    assert all(np.isfinite(table).all() for table in tables.values())
    assert fitted_chooser(tables, document, Prediction(np.zeros(1)))(np.arange(1), Budget()) == [0]


def test_openings_that_never_start_a_text_are_learned_as_dependent():
    texts = ["The mill closed.", "However, it reopened.", "The owner left.", "This is why."]
    corpus = [Document.from_sentences("d", texts, [["This mill closed."]])] * 20
    counts = OpenerCounts()
    assert list(counts.counting(corpus)) == corpus
    probe = ["However odd.", "however it went", "...", "This mill", "This is it", "The end", "Hi"]
    found = dependent_sentences(counts.table(), Ngrams(Document.from_sentences("d", probe)))
    assert np.flatnonzero(found).tolist() == [1, 4]


@pytest.mark.parametrize("budget", [Budget(), Budget(sentences=1), Budget(words=9)])
def test_no_summary_opens_with_a_sentence_that_needs_the_one_before(budget):
    texts = [
        "Nothing much happened on the first day there.",
        "However the river flooded the whole lower town.",
        "The river flooded some fields near the village.",
        "Nobody could say what would happen after that.",
    ]
    document = Document.from_sentences("d", texts)
    ngrams = Ngrams(document)
    unigrams, bigrams, length = ngrams.counts_in([texts[1]])
    logits = [np.where(counts[:, None] > [0, 1], 9.0, -9.0) for counts in (unigrams, bigrams)]

    def picks(dependent):
        choose = chooser(document, ExpectedRouge(ngrams, Forecast(*logits, length), 1), dependent)
        return sorted(choose(np.arange(4), budget))

    assert picks(None) == [1]
    assert picks(np.arange(4) == 1) == ([2] if budget else [0, 1])


def test_in_a_timed_transcript_the_shorter_half_is_not_readable():
    texts = [f"We {'really ' * extra}should ship the release this week." for extra in range(5)]
    prose = Document.from_sentences("d", texts)
    timed = replace(prose, sentences=tuple(s._replace(time="00:01") for s in prose.sentences))
    assert readable_sentences(prose).all()
    assert readable_sentences(timed).tolist() == [False, False, True, True, True]


@pytest.mark.parametrize("seed", SEEDS)
def test_preferences_add_each_picks_bonus_and_charge_for_gaps(seed):
    random, ngrams = np.random.default_rng(seed), Ngrams(random_document(seed))
    forecast = Forecast(*(random.normal(-1, 2, (size, 3)) for _, size in ngrams.occurrences), 15)
    bonus, cost = random.random((2, 9))
    plain = ExpectedRouge(ngrams, forecast, 1)
    preferring = ExpectedRouge(ngrams, forecast, 1, Preferences(bonus, cost))
    *chosen, added = picks = random.permutation(9)[:5].tolist()
    extra = sum(ngrams.lengths[i] * (bonus[i] - cost[i] * (i - 1 not in picks)) for i in picks)
    expected = plain.scores_with(picks)[0] + 2 * extra / (ngrams.lengths[picks].sum() + 15)
    assert preferring.scores_with(picks)[0] == pytest.approx(expected)
    assert preferring.scores_with(chosen)[1][added] == pytest.approx(expected)


def test_a_glossary_is_readable_only_for_a_query():
    texts = ["The tenant pays the rent on the first day.", "Rent means the sum on the cover page."]
    lease = Document.from_sentences("d", texts, sections=["1. Payment", "2. DEFINITIONS"])
    assert readable_sentences(lease).tolist() == [True, False]
    assert readable_sentences(replace(lease, query="What is rent?")).all()


def test_a_text_with_several_queries_is_counted_once_and_taken_out_only_for_that_one():
    corpus = [random_document(seed) for seed in range(6)]
    first = replace(corpus[0], query="cats")
    second = replace(corpus[0], query="river", references=corpus[1].references)
    tables, ngrams = count_priors([first, second, *corpus[1:]], (99, 99)), Ngrams(first)
    whole, less, same = (look_up(tables, ngrams, own)[0][:, 0] for own in (None, first, second))
    assert (whole.max(), less.max(), same.max()) == (6, 5, 6)


@given(st.text("aAiIxXbZé09².,'@\\_ \n\xa0字"))
def test_the_shortcuts_for_counting_pieces_and_spacing_words_change_nothing(text):
    runs = text.encode().translate(_ALIKE).split()
    pieces = ["w" if word else "d" for word in _PIECE.findall(text)]
    assert "".join(map(_piece_kinds, runs)) == "".join(pieces)
    assert single_spaced(text) == " ".join(text.split())


def test_past_the_forecast_the_best_scores_fill_a_long_budget_not_the_shortest_sentences():
    filler = [f"Item {n} is fine by me too." for n in range(60)]
    points = [f"Point {n} says that the {'very ' * 9}old bridge must close." for n in range(60)]
    document = Document.from_sentences("d", filler + points)
    ngrams = Ngrams(document)
    forecast = Forecast(*(np.full((size, 1), -2.0) for _, size in ngrams.occurrences), 20)
    plain = chooser(document, ExpectedRouge(ngrams, forecast, 1))
    scored = replace(plain, scores=np.arange(120) / 120)
    everything = np.arange(120)
    assert sum(index >= 60 for index in plain(everything, Budget(sentences=50))) < 5
    picks = scored(everything, Budget(sentences=50))
    assert len(set(picks)) == 50
    assert set(range(95, 120)) <= set(picks)
    assert scored(everything, Budget(sentences=3)) == plain(everything, Budget(sentences=3))
    words = sum(count_words(document.texts[i]) for i in scored(everything, Budget(words=700)))
    assert 690 <= words <= 700


def test_answers_to_queries_do_not_count_as_openings():
    story = Document.from_sentences("d", ["The mill burned.", *["They fled."] * 3], [["A fire."]])
    asked = replace(story, query="the millers", references=(("They fled.",),))
    counts = OpenerCounts()
    assert len(list(counts.counting([story, asked] * 10))) == 20
    assert dependent_sentences(counts.table(), Ngrams(story)).tolist() == [False, True, True, True]
