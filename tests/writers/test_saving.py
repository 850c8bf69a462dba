"""`--output` and `save`. The samples are model-written."""

import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from bs4 import BeautifulSoup
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import extsum_jax
from extsum_jax.readers.blocks import Block, assemble
from extsum_jax.writers.markdown import markdown_lines

TEXT = "The pier is shut. It opens in May."
lead = extsum_jax.load("lead")


@pytest.fixture
def summarize(extsum, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for name in ("in/a.txt", "in/b.txt"):
        Path(name).write_text(TEXT)
    return lambda *arguments: extsum("summarize", "--model", "lead", *arguments)


@pytest.mark.parametrize(
    ("suffix", "format"), [("txt", "text"), ("JSONL", "json"), ("md", "markdown"), ("html", "html")]
)
def test_a_file_holds_what_would_be_printed(summarize, suffix, format):
    for flags in (["--output", f"new/out.{suffix}"], ["--output", "out", "--format", format]) * 2:
        assert summarize("in", *flags) == (0, "", "")
        assert Path(flags[1]).read_text() == summarize("in", "--format", format)[1]


def test_a_json_file_is_one_value(summarize):
    summarize("in", "--output", "all.json")
    summarize("in/b.txt", "--output", "one.json")
    assert json.loads(Path("all.json").read_text())[1] == json.loads(Path("one.json").read_text())
    extsum_jax.save([], "none.json")
    assert json.loads(Path("none.json").read_text()) == []


def test_parquet_has_a_row_for_each_text_and_all_that_json_has(tmp_path):
    def known(value):
        if isinstance(value, dict):
            return {name: known(each) for name, each in value.items() if each is not None}
        return list(map(known, value)) if isinstance(value, list) else value

    bm25 = extsum_jax.load("bm25")
    summaries = [*bm25.pipe([f"Results\n\n{TEXT}", None], query="pier", per_section=True)]
    summaries.append(bm25.together([TEXT, "Fog came."], query="fog"))
    extsum_jax.save(summaries, tmp_path / "out.parquet", scores=True)
    rows = known(pq.read_table(tmp_path / "out.parquet").to_pylist())
    assert rows == [each.to_dict(scores=True) | {"summary": each.text} for each in summaries]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["in", "--output", "in/b.txt"], "is an input"),
        (["in/a.txt", "--output", "link.txt"], "is an input"),
        (["in/a.txt", "--output", "out.docx"], "end the name in"),
        (["in/a.txt", "--output", "in", "--format", "text"], "is a folder"),
        (["in/a.txt", "--output", "paper.pdf"], "not written by extsum"),
        (["in/a.txt", "--output", "new.pdf"], "is no PDF"),
        (["in", "--output", "new.pdf"], "one at a time"),
        (["missing.txt", "--output", "old.txt"], "no such file"),
        (["in", "--passages", "--output", "old.txt"], "ChunkSumm"),
    ],
)
def test_a_refusal_changes_no_file(summarize, arguments, message):
    def contents():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    Path("link.txt").symlink_to("in/a.txt")
    Path("paper.pdf").write_bytes(b"%PDF-1.4")
    Path("old.txt").write_text("An earlier summary.")
    before = contents()
    status, _, err = summarize(*arguments)
    assert (status, contents()) == (1, before)
    assert message in err


def test_a_descriptor_is_not_followed_to_its_file(summarize):
    with Path("log.txt").open("a") as log:
        print("Earlier lines.", file=log, flush=True)
        status, _, err = summarize("in", "--output", f"/dev/fd/{log.fileno()}", "--format", "json")
    assert (status, Path("log.txt").read_text()) == (1, "Earlier lines.\n")
    assert "is a stream" in err


def test_a_name_may_start_with_a_tilde(summarize):
    assert summarize("in/a.txt", "--output", "~draft.txt") == (0, "", "")
    assert "pier" in Path("~draft.txt").read_text()


def test_save_takes_only_summaries(tmp_path):
    with pytest.raises(extsum_jax.InputError, match="not a str"):
        extsum_jax.save(lead(TEXT).text, tmp_path / "out.md")


def test_save_never_replaces_the_summarized_file(tmp_path):
    (path := tmp_path / "notes.md").write_text(TEXT)
    with pytest.raises(extsum_jax.InputError, match="is an input"):
        extsum_jax.save(lead(path), path)
    assert path.read_text() == TEXT


def test_markdown_has_the_title_pages_speakers_and_times():
    blocks = [
        Block("Ship it.", speaker="Ana", times=((0, "00:00:09"),)),
        Block("Costs", "heading"),
        Block("They rose.", pages=((0, 3),)),
    ]
    summary = lead(assemble("call", blocks, "Launch"), per_section=True)
    assert next(markdown_lines([summary], False)).split("\n\n") == [
        *("# Launch", r"- **\[00:00:09\] Ana:** Ship it.", "## Costs", "- They rose. *(p. 3)*")
    ]


@settings(max_examples=100)
@given(st.text("a1 .)#*_`<>[]()!&;-+=~\\:/", max_size=12).map(lambda text: f"{text}b"))
@example("&#65; &amp; ![x](y) <b>")
def test_markup_in_a_sentence_stays_text_in_markdown(text):
    (markdown,) = markdown_lines([lead([text])], False)
    item = BeautifulSoup(MarkdownIt().render(markdown), "html.parser").li
    assert item.contents == [" ".join(text.split())]
