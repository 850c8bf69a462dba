"""Oracle labels and reported scores, against plain rouge-score."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenizers import DefaultTokenizer

from extsum_jax.document import Document
from extsum_jax.rouge.oracle import Oracle, sentence_labels
from extsum_jax.rouge.report_oracle import report_extract
from extsum_jax.rouge.scoring import METRICS, Scorer, rouge
from extsum_jax.rouge.words import WordTokenizer, count_words, tokenizer_for

WORDS = ["the", "cat", "cats", "running", "runs", "a", "Dog's", "3.5", "--", "generously"]
sentences = st.lists(st.sampled_from(WORDS), min_size=1, max_size=6).map(" ".join)
texts = st.lists(sentences, min_size=1, max_size=6)
documents = st.builds(
    Document.from_sentences, st.just("d"), texts, st.lists(texts, min_size=1, max_size=3)
)


def plain_score(document, indices, metrics, references=None):
    scorer = RougeScorer(metrics, use_stemmer=True)
    extract = "\n".join(document.texts[i] for i in sorted(indices))
    scores = [scorer.score("\n".join(each), extract) for each in references or document.references]
    return np.mean([[score[name].fmeasure for name in metrics] for score in scores], axis=0)


@given(st.text(), st.booleans())
def test_tokens_are_rouge_scores(text, stem):
    assert WordTokenizer(stem).tokenize(text) == DefaultTokenizer(stem).tokenize(text)


def test_stems_are_rouge_scores():
    endings = [
        "s",
        "sses",
        "ies",
        "ss",
        "ied",
        "eed",
        "ed",
        "ing",
        "at",
        "bl",
        "iz",
        "y",
        "ational",
        "tional",
        "enci",
        "anci",
        "izer",
        "bli",
        "alli",
        "entli",
        "eli",
        "ousli",
        "ization",
        "ation",
        "ator",
        "alism",
        "iveness",
        "fulness",
        "ousness",
        "aliti",
        "iviti",
        "biliti",
        "fulli",
        "logi",
        "icate",
        "ative",
        "alize",
        "iciti",
        "ical",
        "ful",
        "ness",
        "al",
        "ance",
        "ence",
        "er",
        "ic",
        "able",
        "ible",
        "ant",
        "ement",
        "ment",
        "ent",
        "ion",
        "ou",
        "ism",
        "ate",
        "iti",
        "ous",
        "ive",
        "ize",
        "e",
        "ll",
        "ly",
    ]
    pieces = [*"abeilostwxyyz3", "tt", "gen", "er", "hop", *endings]
    random = np.random.default_rng(0)
    words = ["".join(random.choice(pieces, random.integers(1, 5))) for _ in range(30_000)]
    text = " ".join([*words, "skies dying news innings howe exceed ties died"])
    assert WordTokenizer().tokenize(text) == DefaultTokenizer(True).tokenize(text)


@given(documents, st.data())
def test_reported_scores_are_the_mean_of_rouge_scores(document, data):
    indices = sorted(data.draw(st.sets(st.sampled_from(range(len(document.sentences))))))
    ours = rouge(document, [document.texts[i] for i in indices])
    np.testing.assert_allclose(ours, 100 * plain_score(document, indices, METRICS), atol=1e-9)


@given(texts, texts, st.booleans(), st.sampled_from(["", " 预算 бюджет naïve" * 9]))
def test_precision_and_recall_are_rouge_scores_in_any_script(summary, reference, stem, other):
    summary, reference = [*summary, other], [other[:20], *reference]
    scorer = Scorer(Document.from_sentences("d", summary, [reference]), stem=stem)
    assert scorer.tokenizer.any_script == bool(other)
    plain = RougeScorer(METRICS, stem, tokenizer=scorer.tokenizer if other else None)
    expected = plain.score("\n".join(reference), "\n".join(summary))
    np.testing.assert_allclose(scorer(summary) / 100, list(expected.values()), atol=1e-12)


@given(documents, st.sampled_from([None, 1, 3]))
def test_oracle_is_greedy_on_rouge_score(document, limit):
    chosen, best = [], 0
    while len(chosen) != limit:
        scores = [
            -1 if i in chosen else plain_score(document, [*chosen, i], ["rouge1", "rouge2"]).sum()
            for i in range(len(document.sentences))
        ]
        if max(scores) <= best + 1e-9:
            break
        best = max(scores)
        chosen.append(next(i for i, score in enumerate(scores) if score > best - 1e-9))
    assert Oracle(document).extract(limit) == chosen


@given(documents)
def test_report_oracle_takes_the_best_step_on_rouge_1_and_l(document):
    reference, chosen = document.references[0], []

    def score(indices):
        return plain_score(document, indices, ["rouge1", "rougeL"], [reference]).mean()

    for limit in range(1, 4):
        long_enough = [i for i, text in enumerate(document.texts) if len(text) >= 10]
        best = max(score({*chosen, i}) for i in long_enough) if long_enough else 0
        best = max(best, score(chosen))
        chosen = report_extract(document, reference, limit)
        assert score(chosen) == pytest.approx(best)
        assert set(chosen) <= set(long_enough)


def test_labels_are_per_group_unless_the_corpus_brings_its_own():
    body = ["red fox", "dull filler", "red fox jumps high", "more filler", "fox jumps"]
    document = Document.from_sentences("d", body, [["red fox jumps high"]])
    assert sentence_labels(document).tolist() == [0, 0, 1, 0, 0]
    assert sentence_labels(document, 1, [[0, 1], [2], [3, 4]]).tolist() == [1, 0, 1, 0, 1]
    assert sentence_labels(document, 1, extracts=2).tolist() == [0.5, 0, 1, 0, 0]
    assert sentence_labels(document, 1, [[2], [2, 2, 3]]).tolist() == [0, 0, 1, 0, 0]
    labelled = Document.from_sentences("d", body, [["red fox"]], labels=[0, 1, 0, 0, 0])
    assert sentence_labels(labelled).tolist() == [0, 1, 0, 0, 0]


@pytest.mark.parametrize(
    "body",
    [
        ["今天天气很好。", "委员会批准了新的预算。"],
        ["Сегодня хорошая погода.", "Комитет утвердил новый бюджет."],
        ["الطقس جميل اليوم.", "وافقت اللجنة على الميزانية."],
        ["आज मौसम अच्छा है।", "समिति ने बजट को मंज़ूरी दी।"],
        ["วันนี้อากาศดี", "คณะกรรมการอนุมัติงบประมาณ"],
        ["Plain English. " * 40, "委员会批准了预算。"],
    ],
)
def test_any_script_gets_labels_and_scores(body):
    document = Document.from_sentences("d", body, [[body[1]]])
    assert sentence_labels(document).tolist() == [0, 1]
    assert rouge(document, [body[1]]).tolist() == [100] * 4
    assert rouge(document, [body[0]])[0] < 50


def test_english_with_accents_and_greek_keeps_rouge_scores_tokens():
    body = ["The naïve estimate of α at the café was too low.", "Another method did better."]
    document = Document.from_sentences("d", body, [["A naïve estimate of α is low."]])
    assert not tokenizer_for(document).any_script
    np.testing.assert_allclose(rouge(document, body[:1]), 100 * plain_score(document, [0], METRICS))


def test_a_wrapped_sentence_is_one_line_for_lsum():
    document = Document.from_sentences("d", ["c d a b"], [["a b c d"]])
    assert rouge(document, ["c d\na b"], ["rougeLsum"]).tolist() == [50]


def test_words_are_counted_in_spaced_and_unspaced_text():
    assert [count_words(text) for text in ("It's 3.5 , no?", "预算通过。", "")] == [3, 4, 0]
