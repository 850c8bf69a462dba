"""Queries, sections, and what `pipe` takes. The samples are model-written."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest

import extsum_jax
from extsum_jax import Document, InputError
from extsum_jax.corpora.corpus import Corpus
from extsum_jax.selection.budget import Budget

LEASE = [
    "The flat is on the second floor.",
    "Rent is due on the first of each month.",
    "Either party may terminate with two months of notice.",
    "Late rent costs five pounds a day, and late rent may be reported.",
]
REPORT = """# Harbour results

An opening remark was made.

## 1 Methods

Boats were counted.

### 1.1 Gauges

Gauges were read. They were dried.

### 1.2 Nets

Nets were weighed.

## 2 Results and Discussion

The tide rose. It fell again.
"""
lead, bm25 = extsum_jax.load("lead"), extsum_jax.load("bm25")


def test_bm25_scores_by_its_formula():
    scores = bm25(["Red fox.", "Red red hen pecks.", "Dog barks now."], query="the reds?").scores
    idf = math.log(1 + 1.5 / 2.5)
    expected = [idf * n * 1.9 / (n + 0.9 * (0.6 + 0.4 * size / 3)) for n, size in [(1, 2), (2, 4)]]
    assert scores == pytest.approx([*expected, 0])


def test_bm25_gives_only_matches_unless_a_length_must_be_filled():
    assert bm25(LEASE, query="What about termination?").indices == (2,)
    assert bm25(LEASE, query="termination", sentences=2).indices == (0, 2)
    assert bm25(["今天下雨。", "房租每月交。"], query="房租").indices == (1,)


@pytest.mark.parametrize(
    "options",
    [{}, {"words": 50}, {"block_trigrams": True}, {"per_section": True}]
    + [{"strategy": name} for name in ("take_n_sents", "sum_of_sums")],
)
def test_an_unrelated_query_gets_no_sentences(options, caplog):
    summary = bm25(LEASE, query="Are the pets allowed?", **options)
    assert summary.is_unanswered
    assert summary.to_dict()["answered"] is False
    assert (summary.text, str(summary)) == ("", "")
    assert caplog.text.count("bears on the query") == 1


def test_the_command_says_when_nothing_bears_on_the_query(extsum, tmp_path):
    (path := tmp_path / "lease.txt").write_text(" ".join(LEASE))
    asked = ("summarize", path, "--model", "bm25", "--query", "pets")
    assert extsum(*asked) == (0, "", f"nothing in document {path} bears on the query\n")
    for format in ("markdown", "html"):
        assert "Nothing here bears on the query." in extsum(*asked, "--format", format)[1]


def test_records_have_their_own_queries_ids_and_columns(extsum, tmp_path):
    record = {"text": LEASE, "query": "floor", "Asked": "notice", "id": "x", "Ticket No": 7}
    (path := tmp_path / "asked.jsonl").write_text(json.dumps(record))

    def run(model, *flags):
        status, out, err = extsum("summarize", path, "--format", "json", "--model", model, *flags)
        if status:
            return err
        made = json.loads(out)
        return made["id"], made.get("query"), made["sentences"][-1]["index"], "not used" in err

    assert run("bm25") == ("x", "floor", 0, False)
    assert run("bm25", "--query", "day", "--id-field", "ticket_no") == ("7", "day", 3, False)
    assert run("bm25", "--query-field", "asked") == ("x", "notice", 2, False)
    assert run("lead") == ("x", None, 2, True)
    assert run("lead", "--query-field", "none") == ("x", None, 2, False)
    assert "not trained on queries" in run("lead", "--query-field", "asked")
    assert "needs a query" in run("bm25", "--query-field", "none")
    assert "no field 'key'; found 'text'" in run("lead", "--id-field", "key")


def test_a_records_query_may_be_keywords_or_a_number(tmp_path):
    records = [{"text": LEASE, "query": each} for each in (["rent", "notice"], 2024, " - ", {})]
    (path := tmp_path / "asked.jsonl").write_text("\n".join(map(json.dumps, records)))
    read = Corpus([str(path)], need_references=False)
    assert [document.query for document in read] == ["rent, notice", "2024", None, None]


def test_a_section_that_barely_touches_the_query_gives_nothing():
    report = (
        "# Boats\n\nThe year was calm. Every year more boats come.\n\n"
        "# Fees\n\nThe mooring fee rose this year. It is paid in May.\n\n"
        "# Staff\n\nTwo pilots left this year. One came last year."
    )
    for model in (bm25, extsum_jax.load()):
        summary = model(report, query="mooring fee this year", per_section=True, input_format="md")
        assert [section.title for section in summary.sections] == ["Fees"]


def test_a_model_that_takes_no_queries_never_sees_one():
    document = replace(Document.from_sentences("d", LEASE), query="notice")
    blind = replace(bm25, takes_queries=False)
    picks = [next(model.select([(document, Budget(1))]))[0].indices for model in (bm25, blind)]
    assert picks == [(2,), (0,)]


@pytest.mark.parametrize(
    ("section", "expected"),
    [
        ("METHODS", (1, 2, 3, 4)),
        ("1.1", (2, 3)),
        ("Section 2", (5, 6)),
        ("result", (5, 6)),
        (["nets", "2 results and discussion"], (4, 5, 6)),
    ],
)
def test_a_section_is_found_by_heading_number_or_word(section, expected):
    texts = lead(REPORT, input_format="md").document.texts
    summary = lead(REPORT, input_format="md", section=section, ratio=1.0)
    assert summary.text.split("\n") == [texts[index] for index in expected]


def test_a_missing_section_lists_the_others_and_stops_no_batch():
    with pytest.raises(InputError, match=r"no section 'ets'; it has .*'1 Methods', '1.1 Gauges'"):
        lead(REPORT, input_format="md", section="ets")
    summaries = lead.pipe(["No headings here.", REPORT], input_format="md", section="nets")
    assert [summary.text for summary in summaries] == ["", "Nets were weighed."]


def test_each_section_is_summarized_under_its_heading():
    options = {"input_format": "md", "per_section": True, "sentences": 1}
    summary, empty, plain = lead.pipe([REPORT, None, "One. Two."], **options)
    assert str(summary).split("\n\n")[1:] == [
        "## 1 Methods\nBoats were counted.",
        "## 2 Results and Discussion\nThe tide rose.",
    ]
    assert summary.to_dict()["sections"][2] == {"title": "2 Results and Discussion", "indices": [5]}
    assert (summary.indices, len(summary.scores)) == ((0, 1, 5), 7)
    assert (str(empty), str(plain)) == ("", "One.")
    inner = lead(REPORT, section="methods", **options)
    assert [section.title for section in inner.sections] == ["1 Methods", "1.1 Gauges", "1.2 Nets"]


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_a_numbered_list_of_titles_over_clauses_is_an_outline(gap):
    def outline(clause):
        items = [f"1. {title}\n   1. {clause}" for title in ("*Money* Matters", "Leaving")]
        return lead(gap.join(items), input_format="md").document

    assert outline(" ".join(LEASE)).sentences[-1].section == "Leaving"
    assert [each.title for each in outline(" ".join(LEASE)).headings] == [
        "Money Matters",
        "Leaving",
    ]
    assert not outline("Tea and biscuits").headings


def test_pipe_takes_arrays_and_missing_texts():
    texts = np.array(["One. Two.", None, np.nan, np.array(["Three. Four.", "Five."])], object)
    assert [s.text for s in lead.pipe(texts, sentences=np.int64(1))] == [
        *("One.", "", "", "Three. Four.")
    ]
    assert [s.text for s in lead.pipe(np.array([["A b.", "C d."]]))] == ["A b.\nC d."]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sentence": 3}, "did you mean sentences"),
        ({"words": "80"}, "words must be a number"),
        ({"words": math.nan}, "whole number"),
        ({"sentences": 1, "ratio": 0.5}, "one length"),
        ({"strategy": "best"}, "strategy must be"),
        ({"input_format": "rtfd"}, "unknown input format"),
        ({"section": 3}, "a heading"),
        ({"per_section": "no"}, "True or False"),
        ({"query": " ?"}, "no words"),
        ({"query": "rent"}, "lead was not trained on queries"),
    ],
)
def test_a_bad_option_is_refused_at_the_call(options, message):
    for method in (lead.pipe, lead.together, lead):
        with pytest.raises(InputError, match=message):
            method(LEASE, **options)


@pytest.mark.parametrize("texts", ["One text.", None, {"text": ["A column."]}])
def test_what_is_no_batch_is_refused_at_the_call(texts):
    with pytest.raises(InputError, match="give"):
        lead.pipe(texts)
