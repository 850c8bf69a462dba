import csv
import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer
from sklearn.metrics import roc_auc_score

import extsum_jax
from extsum_jax import Document, InputError
from extsum_jax.encoder.pretrained import Pretrained
from extsum_jax.evaluation.protocols import as_chunks
from extsum_jax.evaluation.statistics import auc, mean_interval

RECORDS = [
    {
        "id": "a",
        "text": ["Cats sleep a lot.", "The dogs were running home."],
        "references": ["A dog runs home.", "Cats sleep."],
    },
    {
        "id": "b",
        "text": ["Rain fell all day.", "The match was cancelled.", "Fans left."],
        "summary": "Rain cancelled the match.",
    },
    {"id": "empty", "text": "", "summary": "Nothing."},
]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture
def corpus(tmp_path):
    return write_lines(tmp_path / "test.jsonl", RECORDS)


def test_scores_are_rouge_scores_mean_over_references_then_documents(corpus):
    evaluation = extsum_jax.evaluate("lead", corpus, sentences=1)
    scorer = RougeScorer(["rouge1", "rouge2", "rougeL", "rougeLsum"], use_stemmer=True)
    for metric, mean in evaluation["lead"].means.items():
        first = [
            scorer.score(each, "Cats sleep a lot.")[metric].fmeasure
            for each in RECORDS[0]["references"]
        ]
        second = scorer.score(RECORDS[1]["summary"], "Rain fell all day.")[metric].fmeasure
        assert mean == pytest.approx(50 * (np.mean(first) + second))
    assert [system.name for system in evaluation.systems] == ["lead", "random", "oracle"]
    assert "2 documents (1 skipped), standard protocol" in evaluation.table()


def test_the_reports_protocol_scores_against_the_oracles_extract(corpus):
    evaluation = extsum_jax.evaluate("lead", corpus, protocol="bertsum-report")
    assert evaluation["oracle"].means["rouge1"] == 100
    # Of a's two references, lead finds one's extract; it shares no word with the others.
    assert evaluation["lead"].scores[:, 0].tolist() == [50, 0]
    with pytest.raises(InputError, match="sets each summary's length"):
        extsum_jax.evaluate("lead", corpus, protocol="bertsum-report", sentences=2)


@pytest.mark.parametrize("protocol", ["standard", "bertsum-report"])
def test_saved_predictions_score_the_same_when_read_back(corpus, tmp_path, protocol):
    made = extsum_jax.evaluate("random", corpus, protocol=protocol, output=tmp_path / "out")
    saved = tmp_path / "out" / "predictions" / "random.jsonl"
    assert {json.loads(line)["id"] for line in saved.read_text().splitlines()} == {"a", "b"}
    again = extsum_jax.evaluate("random", corpus, predictions=saved, protocol=protocol)
    np.testing.assert_array_equal(again.systems[1].scores, made.systems[0].scores)
    assert again.to_dict()["differences"][0]["rouge1"] == {"mean": 0, "low": 0, "high": 0}


def test_predictions_are_matched_by_id(corpus, tmp_path):
    outputs = [
        {"ID": "b", "Summary": "Rain cancelled the match."},
        {"id": "a", "prediction": ["x"]},
    ]
    path = write_lines(tmp_path / "other.jsonl", outputs)
    assert extsum_jax.evaluate(test=corpus, predictions=path).systems[0].scores[:, 0].tolist() == [
        0,
        100,
    ]
    with pytest.raises(InputError, match="no prediction for test document a;"):
        extsum_jax.evaluate(test=corpus, predictions=write_lines(path, outputs[:1]))


def test_another_system_gains_nothing_from_an_abstract_left_in_the_text(tmp_path):
    abstract = [
        f"We show that method {n} finds the rare birds of the northern marsh sooner." for n in "ABC"
    ]
    body = [
        f"Observer {n} walked along dyke number {n} at dawn and wrote down each call."
        for n in range(30)
    ]
    record = {"id": "p", "article": " ".join(abstract + body), "abstract": " ".join(abstract)}
    corpus = write_lines(tmp_path / "papers.jsonl", [record])
    path = write_lines(tmp_path / "other.jsonl", [{"id": "p", "summary": [*abstract, body[0]]}])
    (scored,) = extsum_jax.evaluate(test=corpus, predictions=path).systems[0].predictions
    assert scored["sentences"] == [{"text": body[0]}]


def test_chunks_are_documents_of_their_own(micro_encoder):
    document = Document.from_sentences(
        "d", ["the " * size for size in (300, 200, 400, 150)], [["the"]]
    )
    chunks = as_chunks([document], Pretrained(str(micro_encoder)).vocabulary())
    assert [(chunk.id, len(chunk.sentences)) for chunk in chunks] == [
        ("d#chunk0", 2),
        ("d#chunk1", 1),
    ]


def test_intervals_are_seeded_and_near_the_normal_approximation():
    values = np.random.default_rng(1).normal(30, 10, (400, 1))
    ((mean, low, high),) = mean_interval(values)
    assert mean_interval(values).tolist() == [[mean, low, high]]
    assert (high - low) / 2 == pytest.approx(1.96 * values.std() / 20, rel=0.1)


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), max_size=30))
def test_auc_is_scikit_learns(pairs):
    scores, labels = map(np.array, zip(*pairs, (2, True), (3, False), strict=True))
    assert auc(scores, labels) == pytest.approx(roc_auc_score(labels, scores))


def test_report_merges_seeds_keeps_experiments_apart_and_keeps_names_text(
    micro_run, corpus, tmp_path
):
    def evaluated(folder, rouge1, **changes):
        run = shutil.copytree(
            micro_run, tmp_path / folder, ignore=shutil.ignore_patterns("evaluations")
        )
        manifest = json.loads((run / "model.json").read_text())
        manifest["config"] |= {"name": "=1+1<script>"} | changes
        (run / "model.json").write_text(json.dumps(manifest))
        extsum_jax.evaluate(run, corpus, output=run / "own" if changes else None)
        (path,) = run.rglob("results.json")
        results = json.loads(path.read_text())
        results["systems"][0]["rouge1"]["mean"] = rouge1
        path.write_text(json.dumps(results))
        return run

    runs = [evaluated("a", 30), evaluated("b", 34, seed=1), evaluated("c", 50, name="other")]
    extsum_jax.evaluate("lexrank", corpus, output=runs[0] / "lexrank")
    text = extsum_jax.report(runs, tmp_path / "report")
    assert "32.0 ± 2.8 /" in text
    assert "<script>" not in text
    rows = list(csv.DictReader((tmp_path / "report" / "report.csv").read_text().splitlines()))
    shown = [(row["system"], row["runs"], row["rouge1"]) for row in rows]
    assert {("'=1+1<script>", "2", "32.0000"), ("other", "1", "50.0000")} <= set(shown)
    assert "lexrank" in [row["system"] for row in rows]
    for picture in ("standard.png", "losses.png"):
        assert (tmp_path / "report" / picture).read_bytes().startswith(b"\x89PNG")
