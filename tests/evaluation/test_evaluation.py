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
from extsum_jax.evaluation.history import read_history
from extsum_jax.evaluation.protocols import as_chunks
from extsum_jax.evaluation.statistics import auc, mean_interval
from extsum_jax.saved.runs import find_checkpoint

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
    assert scored["sentences"] == [{"text": body[0], "index": 0}]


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


def test_precision_recall_and_words_are_in_the_results(corpus):
    evaluation = extsum_jax.evaluate("lead", corpus, sentences=1)
    lead = evaluation.to_dict()["systems"][0]
    # "Cats sleep a lot." has 1 of 4 words of one reference and 2 of 2 of the other; b has 1 of 4.
    assert lead["rouge1"]["precision"] == pytest.approx(np.mean([np.mean([25, 50]), 25]))
    assert lead["rouge1"]["recall"] == pytest.approx(np.mean([np.mean([25, 100]), 25]))
    assert (lead["words"], evaluation.to_dict()["reference_words"]) == (4, 3.5)
    assert evaluation["lead"].predictions[0]["recall"]["rouge1"] == 62.5
    assert "| Words |" in evaluation.table()
    assert "--words" not in extsum_jax.evaluate("lead", corpus, words=4).table()


def test_unequal_lengths_are_pointed_out(corpus, tmp_path):
    path = write_lines(tmp_path / "short.jsonl", [{"id": id, "summary": "Rain."} for id in "ab"])
    evaluation = extsum_jax.evaluate(test=corpus, predictions=path)
    assert "differ in length" in evaluation.table()


def test_python_adds_a_metric_for_every_system(corpus, tmp_path):
    def compression(summary, document):
        return len(summary.splitlines()) / len(document.sentences)

    metrics = {"words": compression}  # no name is taken
    made = extsum_jax.evaluate(
        ["lead", "lexrank"], corpus, sentences=1, metrics=metrics, output=tmp_path / "out"
    )
    assert made["random"].metrics["words"].tolist() == [1 / 2, 1 / 3]
    assert made.to_dict()["differences"][0]["metrics"]["words"]["high"] == 0
    assert "0.4167 (0.333 to 0.5)" in made.table()
    assert "0.417 (0.333 to 0.5)" in extsum_jax.report([tmp_path / "out"], tmp_path / "report")
    for wrong in (None, "1", float("nan"), np.ones(2)):
        with pytest.raises(InputError, match=r"metric m gave .* for a, not a finite number"):
            extsum_jax.evaluate("lead", corpus, metrics={"m": lambda *_, value=wrong: value})
    with pytest.raises(InputError, match="map each name"):
        extsum_jax.evaluate("lead", corpus, metrics=[compression])


def test_plain_lines_stay_in_step_past_records_that_are_skipped(tmp_path):
    corpus = write_lines(tmp_path / "test.jsonl", [RECORDS[0], RECORDS[2], RECORDS[1]])
    path = tmp_path / "test.hypo"
    path.write_text("\nnot scored\nRain cancelled<q>the match.\n\n")
    given = extsum_jax.evaluate(test=corpus, predictions=path).systems[0]
    assert given.scores[:, 0].tolist() == [0, 100]
    assert len(given.predictions[1]["sentences"]) == 2
    path.write_text("Cats sleep.\nRain cancelled the match.\n")
    with pytest.raises(InputError, match=r"has 2 lines, and .* has 3 records"):
        extsum_jax.evaluate(test=corpus, predictions=path)
    path.write_text("Cats sleep.\n")
    assert extsum_jax.evaluate(test=corpus, predictions=path, limit=1).systems[0].words == [2]


def test_queries_add_bm25_and_an_empty_summary_scores_nothing(
    corpus, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr("extsum_jax.document._GROUP_CHARACTERS", 1)
    asked = [RECORDS[1] | {"id": id, "query": q} for id, q in (("c", "match"), ("d", "volcano"))]
    tests = [corpus, write_lines(tmp_path / "asked.jsonl", asked)]
    added = extsum_jax.evaluate("lexrank", tests, sentences=1)
    picks = [summary["sentences"][0]["index"] for summary in added["bm25"].predictions]
    assert (picks, added["bm25"].is_context) == ([0, 0, 1, 0], True)
    assert "lexrank takes no queries" in caplog.text
    own = extsum_jax.evaluate("bm25", tests, sentences=1, output=tmp_path / "out")["bm25"]
    assert (own.scores[:, 0].tolist()[2:], own.words[3]) == ([75, 0], 0)
    blind = extsum_jax.evaluate("lexrank", tests, query_field="none")
    assert "bm25" not in [system.name for system in blind.systems]
    assert blind.setting.fingerprint != added.setting.fingerprint
    with pytest.raises(InputError, match="bm25 needs queries"):
        extsum_jax.evaluate("bm25", corpus)


def test_any_checkpoint_in_any_place_brings_its_runs_splits(micro_run, tmp_path, extsum):
    run = shutil.copytree(micro_run, tmp_path / "run")
    best = find_checkpoint(run, run)
    other = shutil.copytree(best, run / "checkpoints" / "latest" / "99")
    logged = [line for line in read_history(run) if "validation_rouge1" in line]
    score = next(line["validation_rouge1"] for line in logged if line["step"] == int(best.name))
    second = extsum_jax.evaluate(["lead", other], split="validation").systems[1]
    assert second.means["rouge1"] == pytest.approx(score)

    status, table, _ = extsum("evaluate", "--model", run, "--split=validation", "--all-checkpoints")
    assert (status, table.startswith("quickstart/validation:")) == (0, True)
    assert f"quickstart at step 99 - quickstart at step {best.name} (best)" in table
    assert len(list(run.glob("evaluations/*/results.html"))) == 2  # training's own is kept
    assert "quickstart at step 99" in extsum_jax.report([run], tmp_path / "report")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "dev"}, "validation, test"),
        ({"split": "validation"}, "a run's own corpus"),
        ({"all_checkpoints": True}, "needs a run's workdir"),
    ],
)
def test_splits_and_checkpoints_need_a_run(corpus, options, message):
    with pytest.raises(InputError, match=message):
        extsum_jax.evaluate("lead", corpus, **options)
