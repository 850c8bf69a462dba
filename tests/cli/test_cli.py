import io
import json
import shutil
import subprocess
import sys

import pytest

import extsum_jax

# Summarizes with each model named, while any use of a socket raises.
OFFLINE = """
import sys
from pathlib import Path

def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise SystemExit(f"network use: {arguments}")

sys.addaudithook(refuse)
import extsum_jax

for model in sys.argv[2:]:
    print(len(extsum_jax.load(model)(Path(sys.argv[1]), sentences=2).indices))
print([name for name in ("tensorflow", "transformers") if name in sys.modules])
"""


@pytest.fixture
def sample(quickstart):
    return quickstart / "sample.txt"


@pytest.mark.parametrize(
    "command", ["summarize", "train", "prepare", "evaluate", "export", "report"]
)
def test_help_has_examples(extsum, capsys, command):
    with pytest.raises(SystemExit, match="0"):
        extsum(command, "--help")
    assert f"examples:\n  extsum {command}" in capsys.readouterr().out


def test_json_follows_the_contract_in_input_order(extsum, tmp_path):
    texts = {"z": "😀 Ünï first.  Second one here.\nThird.", "a": ["One. Still one.", "Two"]}
    corpus = tmp_path / "corpus.jsonl"
    corpus.write_text("\n".join(json.dumps({"id": id, "text": text}) for id, text in texts.items()))
    status, out, _ = extsum(
        "summarize", corpus, "--model", "lead", "--format", "json", "--sentences", 2, "--scores"
    )
    first, second = map(json.loads, out.splitlines())
    assert (status, first["id"], second["id"]) == (0, "z", "a")
    assert first["sentences"][1] == {
        "index": 1,
        "text": "Second one here.",
        "score": 0.5,
        "start": 14,
        "end": 30,
    }
    assert (first["source"], len(first["scores"])) == (texts["z"], 3)
    assert [(s["start"], s["end"]) for s in second["sentences"]] == [(0, 15), (16, 19)]


def test_an_empty_record_keeps_its_line_and_an_empty_text_is_an_error(extsum, tmp_path):
    (tmp_path / "c.jsonl").write_text('{"id": "a", "text": "?!"}\n{"id": "b", "text": "Fine."}')
    status, out, errors = extsum(
        "summarize", tmp_path / "c.jsonl", "--model", "lead", "--format", "json"
    )
    assert (status, errors.splitlines()[-1]) == (0, "document a has no sentences to summarize")
    assert [len(json.loads(line)["sentences"]) for line in out.splitlines()] == [0, 1]
    with pytest.raises(extsum_jax.InputError, match="no sentences"):
        extsum_jax.load("lead")(" ... ")


def test_one_bad_file_does_not_stop_the_batch(extsum, tmp_path):
    for name, content in {
        "a.txt": "First file.",
        "b.pdf": "no",
        "c.txt": " ... !",
        "d.md": "Last file.",
    }.items():
        (tmp_path / name).write_text(content)
    status, out, errors = extsum("summarize", tmp_path, tmp_path / "gone.txt", "--model", "lead")
    assert status == 1
    assert (
        out == f"==> {tmp_path}/a.txt <==\nFirst file.\n\n==> {tmp_path}/d.md <==\nLast file.\n\n"
    )
    assert [name in errors for name in ("b.pdf", "c.txt has no sentences", "gone.txt")] == [
        True
    ] * 3


def test_standard_input_and_scores(extsum, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"It \x1b[2J rained. We left.")))
    out = extsum("summarize", "--model", "lead", "--sentences", 1, "--scores")[1]
    assert out == "* 1.000 It \N{REPLACEMENT CHARACTER}[2J rained.\n  0.500 We left.\n"


def test_skipping_a_section_and_html_output(extsum, tmp_path):
    paper = tmp_path / "<script>.md"
    paper.write_text("# Abstract\n\nWe did it.\n\n# Method\n\nHere is how.\n")
    flags = "summarize", paper, "--model", "lead", "--sentences", 1
    assert extsum(*flags)[1] == "We did it.\n"
    assert extsum(*flags, "--skip-section", "abstract")[1] == "Here is how.\n"
    assert "no section 'abstrct'" in extsum(*flags, "--skip-section", "abstrct")[2]
    page = extsum(*flags, "--format", "html")[1]
    assert "&lt;script&gt;.md" in page
    assert "<script>" not in page


def test_an_export_summarizes_like_its_run_and_holds_no_paths(extsum, micro_run, sample, tmp_path):
    assert extsum("export", micro_run, tmp_path / "model")[0] == 0
    for strategy in ("rank", "coverage"):
        run, exported = (
            extsum_jax.load(m)(sample, strategy=strategy) for m in (micro_run, tmp_path / "model")
        )
        assert run == exported
    assert "/" not in (tmp_path / "model" / "model.json").read_text()
    assert "already holds a model" in extsum("export", micro_run, tmp_path / "model")[2]


def test_summarizing_needs_no_network_tensorflow_or_transformers(micro_run, sample, pretrained):
    tiny = "google/bert_uncased_L-2_H-128_A-2"
    pretrained(tiny)
    command = [sys.executable, "-c", OFFLINE, sample, "general", micro_run, f"kmeans:{tiny}"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("2\n2\n2\n[]\n", "")


def test_train_takes_overrides_and_prints_the_test_table(extsum, micro_run, micro_settings):
    flags = [f"--config.{key}={value}" for key, value in micro_settings.items()]
    status, out, errors = extsum("train", "--config", "quickstart", "--workdir", micro_run, *flags)
    assert (status, "has finished training" in errors) == (0, True)
    names = [line.split()[1] for line in out.splitlines()[4:] if line.startswith("|")]
    assert names == ["quickstart", "lead", "random", "oracle"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "One.", "summary": "One."}\n{"text": "Two.", "summ\n', "line 2"),
        ('{"text": "One.", "summary": "One."}\n{"text": "Two."}\n', "line 2"),
        ("", "no documents"),
    ],
)
def test_a_bad_corpus_gets_a_short_error(extsum, tmp_path, content, message):
    (tmp_path / "bad.jsonl").write_text(content)
    status, out, errors = extsum(
        "train",
        "--config",
        "quickstart",
        "--workdir",
        tmp_path / "run",
        "--train",
        tmp_path / "bad.jsonl",
    )
    assert (status, out, errors.count("extsum: error:"), "Traceback" in errors) == (1, "", 1, False)
    assert "bad.jsonl" in errors.splitlines()[-1]
    assert message in errors


def test_a_missing_damaged_or_newer_model_gets_a_short_error(extsum, micro_run, sample, tmp_path):
    def error(model):
        status, _, errors = extsum("summarize", sample, "--model", model)
        assert (status, len(errors.splitlines())) == (1, 1)
        return errors

    assert "no model at" in error(tmp_path / "gone")
    assert "has no model.json" in error(tmp_path)
    run = shutil.copytree(micro_run, tmp_path / "run")
    shutil.rmtree(next(run.glob("checkpoints/best/*/params")))
    assert "incomplete or damaged" in error(run)
    shutil.rmtree(run / "checkpoints")
    assert "has no checkpoint yet" in error(run)
    (run / "model.json").write_text('{"format": 99}')
    assert "upgrade extsum-jax" in error(run)


def test_passages_need_a_token_model(extsum, sample):
    assert (
        "need a ChunkSumm model" in extsum("summarize", sample, "--model", "lead", "--passages")[2]
    )


def test_files_may_follow_flags_and_colour_codes_are_not_printed(extsum, tmp_path):
    first, second = tmp_path / "a.txt", tmp_path / "b.txt"
    first.write_text("The build \x1b[32mpassed\x1b[0m today.")
    second.write_text("It rained.")
    status, out, _ = extsum("summarize", first, "--model", "lead", second)
    assert status == 0
    assert out.splitlines()[1::3] == ["The build passed today.", "It rained."]
