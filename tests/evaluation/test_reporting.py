"""Reports over several runs. Their evaluations are written here, so that nothing is trained."""

import csv
import json
from itertools import permutations

import pytest

import extsum_jax
from extsum_jax.evaluation import plots
from extsum_jax.evaluation.naming import Experiment, distinct_names
from extsum_jax.evaluation.tables import csv_table, latex_table
from extsum_jax.rouge.scoring import METRICS
from extsum_jax.saved.files import ModelFolder
from extsum_jax.saved.models import origin_of


@pytest.fixture
def figures(monkeypatch):
    """Drawing is slow, so the figures are kept instead."""
    kept = []
    monkeypatch.setattr(plots, "_png", lambda figure: kept.append(figure) or b"")
    return kept


def write_run(folder, score=None, lead=30, is_old=False, **changes):
    config = {"name": "news", "method": "coverage", "seed": 0, "train.learning_rate": 1e-3}
    config |= {"data.train": ["/corpora/a.jsonl"], "runtime.log_every": score} | changes
    (evaluation := folder / "evaluations" / "test").mkdir(parents=True)
    manifest = {"format": 2, "config": config, "data": config["data.train"]}
    (folder / "model.json").write_text(json.dumps(manifest))
    (folder / "metrics.jsonl").write_text('{"step": 1, "loss": 2, "validation_rouge1": 33}\n')
    origin = origin_of(ModelFolder(folder))
    if is_old:
        del origin["config"]
    systems = [
        {"name": name, "context": name == "lead", "origin": origin if name != "lead" else {}}
        | {metric: {"mean": mean, "low": mean - 2, "high": mean + 3} for metric in METRICS}
        | {"words": 2 * mean}
        for name, mean in ((config["name"], score or 0), ("lead", lead))
    ]
    results = {"format": 1, "setting": {"test": "t", "fingerprint": "f"}, "systems": systems}
    if score:
        (evaluation / "results.json").write_text(json.dumps(results))
    return folder


def csv_rows(folder):
    rows = csv.DictReader((folder / "report.csv").read_text().splitlines())
    return {row["system"]: row for row in rows}


def test_seeds_share_a_row_that_keeps_its_interval(tmp_path):
    name = "=1+1<script>$^$"
    runs = [write_run(tmp_path / str(n), 30 + 4 * n, seed=n, name=name) for n in (0, 1)]
    text = extsum_jax.report(runs, tmp_path / "out")
    assert "| 32.0 ± 2.8 (30.0 to 35.0) | 64 ± 6 |" in text
    assert "<script>" not in text
    row = csv_rows(tmp_path / "out")[f"'{name}"]
    assert (row["runs"], row["rouge1"], row["rouge1_high"]) == ("2", "32.0000", "35.0000")
    for picture in ("standard.png", "losses.png"):
        assert (tmp_path / "out" / picture).read_bytes().startswith(b"\x89PNG")


def test_rows_and_curves_are_named_by_what_differs(tmp_path, figures):
    rate = "train.learning_rate"
    write_run(tmp_path / "a", 31, is_old=True)
    write_run(tmp_path / "b", 32, **{rate: 3e-05})
    write_run(tmp_path / "b2", 33, **{rate: 3e-05, "data.train": ["/corpora/b.jsonl"]})
    write_run(tmp_path / "lost", **{rate: 0.1})
    write_run(tmp_path / "c", 34, name="other")
    write_run(tmp_path / "again", 35, name="other")
    text = extsum_jax.report([tmp_path], tmp_path / "out")
    tested = [f"news ({rate}=3e-05, data.train={name}.jsonl)" for name in "ab"]
    tested += [f"news ({rate}=0.001)"]
    assert list(csv_rows(tmp_path / "out")) == [*tested, "other (again)", "other (c)", "lead"]
    assert f"Not evaluated: news ({rate}=0.1)." in text
    curves = figures[-1]
    names = [label.get_text() for label in curves.legends[0].get_texts()]
    assert names == [*tested, f"news ({rate}=0.1)", "other (again)", "other (c)"]
    validation = next(axes for axes in curves.axes if axes.get_title() == "validation R-1")
    assert [line.get_ydata().tolist() for line in validation.lines] == [[33]] * 6


def test_a_checkpoint_is_named_by_its_runs_settings(tmp_path):
    rows = {"a": ("news", 1), "a5": ("news at step 5", 1), "b": ("news", 2)}
    named = {key: Experiment(name, {"width": n}, tmp_path) for key, (name, n) in rows.items()}
    assert distinct_names(named)["a5"] == "news at step 5 (width=1)"


def test_the_order_of_the_arguments_changes_nothing(tmp_path, figures):
    runs = [write_run(tmp_path / n, 40, lead, name=n) for n, lead in (("a", 31.6), ("b", 34))]
    (text,) = {extsum_jax.report(order, tmp_path / "out") for order in permutations(runs)}
    assert csv_rows(tmp_path / "out")["lead"]["rouge1"] == "34.0000"
    assert "where its R-1 was highest" in text


def test_latex_shows_names_as_they_are():
    name = r"[a]_b & 5% #1 $x$ {y} \input{z} <p> | --q"
    latex = latex_table([["System", "R-1"], [name, "1 ± 2"]], name)
    row = next(line for line in latex.splitlines() if line.endswith(r"1 $\pm$ 2 \\"))
    assert row == (
        r"{[}a{]}\_b \& 5\% \#1 \$x\$ \{y\} \textbackslash{}input\{z\} \textless{}p\textgreater{} "
        r"\textbar{} -{}-q & 1 $\pm$ 2 \\"
    )
    assert rf"\caption{{{row.partition(' & ')[0]}}}" in latex


def test_a_negative_number_is_no_formula():
    assert csv_table([["-0.5", "-1+A1", " =2"]]) == "-0.5,'-1+A1,' =2\n"
