"""Every file format gives the same Documents, and a broken file names its line."""

import bz2
import csv
import gzip
import io
import json
import lzma
import tarfile
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extsum_jax.corpora import streams
from extsum_jax.corpora.corpus import Corpus
from extsum_jax.corpora.fields import Fields
from extsum_jax.corpora.formats import delimited, json_records
from extsum_jax.corpora.paths import expand_paths
from extsum_jax.corpora.records import is_corpus_file, records
from extsum_jax.errors import InputError
from extsum_jax.readers import decoding

ROWS = [
    {
        "id": "a",
        "text": 'The café is "new", they say; it is small. Go early.',
        "summary": "A café.",
    },
    {"id": "b", "text": '"Rain is due," they said. The match is off.', "summary": "No match."},
]
EXPECTED = [
    ("a", ['The café is "new", they say; it is small.', "Go early."], (("A café.",),)),
    ("b", ['"Rain is due," they said.', "The match is off."], (("No match.",),)),
]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


def table(separator=",", header=("id", "text", "summary"), rows=ROWS):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows([header, *(row.values() for row in rows)])
    return out.getvalue()


def write(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    data = content.encode() if isinstance(content, str) else content
    codec = {".gz": gzip, ".xz": lzma, ".bz2": bz2, ".zst": streams.zstd}.get(path.suffix.lower())
    path.write_bytes(codec.compress(data) if codec else data)
    return path


def read(spec, **options):
    return [(d.id, d.texts, d.references) for d in Corpus(spec, **options)]


SAME_CORPUS = {
    "lines.jsonl": LINES,
    "lines.jsonl.gz": LINES,
    "lines.jsonl.xz": LINES,
    "lines.txt.bz2": LINES,
    "table.csv.zst": table(),
    "lines.txt": LINES,
    "wide.txt": LINES.encode("utf-16"),
    "wide.csv": table("\t").encode("utf-16"),
    "windows.csv": table().encode("cp1252"),
    "described.json": json.dumps({"description": "Two short notes on the town.", "data": ROWS}),
    "nested.jsonl": "\n".join(
        json.dumps({"id": r["id"], "body": r["text"], "tldr": r["summary"], "results": ROWS})
        for r in ROWS
    ),
    "notes_above.csv": "Source,Town hall\nReport,2031\n\n" + table(),
    "lines.json": LINES,
    "windows.jsonl": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "array.json": json.dumps(ROWS),
    "pretty.JSON.GZ": json.dumps(ROWS, indent=2, ensure_ascii=False),
    "wrapped.json": json.dumps({"version": 1, "data": ROWS}),
    "plain.csv": table(),
    "plain.csv.gz": table(),
    "semicolons.csv": "sep=;\n" + table(";"),
    "tabs.csv": table("\t"),
    "quoted.tsv": table("\t"),
    "never_quoted.tsv": "\n".join("\t".join(row) for row in [ROWS[0], *map(dict.values, ROWS)]),
    "names.csv": "\ufeff" + table(header=("ID", " Article Text", "HIGHLIGHTS")),
    "title.csv": "Text\nExported in May, by hand\n,,\n" + table() + "\n,,\n",
    "old_mac.csv": table().replace("\r\n", "\r"),
    "joined.csv": table(rows=ROWS[:1]) + table(rows=ROWS[1:]),
}


@pytest.mark.parametrize("name", SAME_CORPUS)
def test_formats_agree(tmp_path, name):
    path = write(tmp_path, name, SAME_CORPUS[name])
    assert is_corpus_file(path)
    assert read(path) == EXPECTED


def test_parquet(tmp_path):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), tmp_path / "a.parquet")
    write(tmp_path, "b.parquet.gz", (tmp_path / "a.parquet").read_bytes())
    assert read(tmp_path / "a.parquet") == read(tmp_path / "b.parquet.gz") == EXPECTED


def test_archive_is_read_in_place(tmp_path):
    with tarfile.open(tmp_path / "all.tar.gz", "w:gz") as archive:
        for row in ROWS:
            archive.add(write(tmp_path, "one.json", json.dumps(row)), f"json/{row['id']}.json")
        archive.add(write(tmp_path, "junk", b"\xff"), "json/._a.json")
    assert read(tmp_path / "all.tar.gz") == EXPECTED


@pytest.mark.parametrize("cell", ['["One. Two.", "It\'s"]', "['One. Two.'\n \"It's\"]"])
def test_lists_written_into_cells(tmp_path, cell):
    path = write(tmp_path, "a.csv", table(header=("text", "labels"), rows=[{0: cell, 1: "[0 1]"}]))
    assert read(path) == [("a:1", ["One. Two.", "It's"], (("It's",),))]


def test_named_fields_find_the_header_in_any_case(tmp_path):
    path = write(tmp_path, "a.csv", "Summary\n" + table(";", ("id", "Notes", "Gist")))
    assert read(path, fields=Fields("notes", "GIST")) == EXPECTED


BROKEN = {
    "cut.json": (json.dumps(ROWS)[:-1], "the array never closes"),
    "python.txt": ("{'text': 'Hi.'}\n", "line 1: not valid JSON .*double quotes"),
    "summary.jsonl": ('{"text": "Hi."}', "line 1: no summary field; found 'text'.*--summary-f"),
    "type.jsonl": ('{"text": 7, "summary": "Hi."}', "line 1: 'text' holds a value of type int"),
    "count.jsonl": ('{"text": ["A.", "B."], "labels": [1]}', "line 1: 1 labels for 2 sentences"),
    "index.jsonl": ('{"text": ["A.", "B."], "labels": [0, 2]}', "between 0 and 1"),
    "columns.csv": ("Notes;Gist\na;b\n", "no text field; found 'Notes', 'Gist'"),
    "twice.csv": ("text,Text,summary\na,b,c\n", "line 1: two columns are named 'text'"),
    "empty.jsonl": ("", "holds no documents"),
    "header.csv": ("text,summary\n", "holds no documents"),
    "blank.jsonl": ('{"text": " ", "summary": "A."}', "all 1 documents lack a text or a summary"),
    "bad.parquet": ("no", "not a readable Parquet file"),
    "bad.xlsx": ("no", "not a readable workbook"),
    "bad.tar": ("no", "damaged or cut short"),
    "model.pkl": ("no", "'.pkl' file is no corpus"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_errors_name_the_place(tmp_path, name):
    content, message = BROKEN[name]
    with pytest.raises(InputError, match=message) as error:
        read(write(tmp_path, name, content))
    assert name in str(error.value)


ODD = {
    "cut.jsonl": ('{"text": "Oh",\n', "line 3: not valid JSON"),
    "open.jsonl": ('{"text": "Oh\n', "line 3: not valid JSON"),
    "scalar.jsonl": ("7\n", "line 3: expected an object"),
    "field.jsonl": ('{"words": "Hi."}\n', "line 3: no text field; found 'words'"),
    "summary.jsonl": ('{"text": "Hi."}\n', "line 3: no summary field"),
    "count.jsonl": ('{"text": "Hi.", "labels": [0, 1]}\n', "line 3: 2 labels for 1 sentences"),
    "comma.csv": ("c,Well, no,d\n", "line 4: 4 cells under a header of 3"),
    "quote.csv": ('c,"Oh,d\n', "line 4: a quoted cell does not close"),
}


@pytest.mark.parametrize("name", ODD)
def test_an_odd_record_is_reported_and_skipped(tmp_path, caplog, name):
    line, message = ODD[name]
    before = table() if name.endswith(".csv") else LINES
    after = before.partition("\n")[2] if name.endswith(".csv") else LINES
    corpus = Corpus(write(tmp_path, name, before + line + after))
    assert [d.id for d in corpus] == [d.id for d in corpus] == ["a", "b", "a#2", "b#2"]
    assert corpus.skipped == 1
    assert caplog.text.count(f"{name}, {message}") == 1


def test_a_nested_list_replaces_no_record(tmp_path):
    tickets = [{"description": row["text"], "results": ROWS} for row in ROWS]
    path = write(tmp_path, "a.jsonl", "\n".join(map(json.dumps, tickets)))
    assert [record for _, record in records(path)] == tickets


def test_a_row_of_data_is_no_header(tmp_path):
    content = 'Ticket,Body,Kind,Channel\nT1,"It jams.\nsummary,text,id",report,conversation\n'
    [(_, record)] = records(write(tmp_path, "a.csv", content))
    assert record["Channel"] == "conversation"


@pytest.mark.parametrize(("name", "mark"), [("a.tsv", "\t"), ("a.csv", ",")])
def test_a_stray_quote_merges_no_rows(tmp_path, name, mark):
    texts = ['"Stop he said.', "It is plain.", 'The screen is 27"', "So is this."]
    content = f"id{mark}text\n" + "".join(f"{n}{mark}{t}\n" for n, t in enumerate(texts, 8))
    assert [record["text"] for _, record in records(write(tmp_path, name, content))] == texts


def test_a_workbook(tmp_path, caplog):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Made in May"])
    for row in ROWS:
        sheet = workbook.create_sheet(row["id"])
        for cells in ["Report"], [], [None, *row], [None, *row.values(), "a note"], []:
            sheet.append(cells)
    workbook.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == EXPECTED
    assert "sheet Sheet: passed over" in caplog.text


def test_an_archive_holds_any_format(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("README.txt", "Two notes.")
        archive.writestr("a.csv.gz", gzip.compress(table(rows=ROWS[:1]).encode()))
        archive.writestr("b.txt", json.dumps(ROWS[1]))
    assert read(tmp_path / "all.zip") == EXPECTED


@pytest.mark.parametrize("suffix", ["gz", "xz", "bz2", "zst"])
def test_a_file_cut_short(tmp_path, suffix):
    path = write(tmp_path, f"a.jsonl.{suffix}", LINES)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=f"{suffix}: damaged or cut short"):
        read(path)


@pytest.fixture
def small_records(monkeypatch):
    monkeypatch.setattr(decoding, "_BLOCK_BYTES", 100)
    for module in streams, delimited, json_records:
        monkeypatch.setattr(module, "MAX_RECORD_CHARACTERS", 1000)


@pytest.mark.parametrize(
    ("name", "opening", "filler"),
    [
        ("a.csv.gz", "text,summary\n", "word "),
        ("a.csv.gz", 'text,summary\n"', "word\n"),
        ("a.jsonl.gz", '{"text": [', '"word", '),
        ("a.source.gz", "", "word "),
    ],
)
def test_an_endless_record_is_refused_before_its_end(
    tmp_path, small_records, name, opening, filler
):
    path = write(tmp_path, name, opening + filler * 100_000)
    path.write_bytes(path.read_bytes()[:-20])  # reading on would meet the damage
    with pytest.raises(InputError, match=r"line [12]: too large"):
        read(path, need_references=False)


def test_a_wrapped_list_may_be_of_any_length(tmp_path, small_records):
    path = write(tmp_path, "a.json", json.dumps({"version": "1", "data": ROWS * 50}))
    assert [record for _, record in records(path)] == ROWS * 50


def test_a_list_of_sentences_has_a_texts_limit(tmp_path):
    path = write(tmp_path, "a.jsonl", json.dumps({"text": ["word " * 1000] * 2001}))
    with pytest.raises(InputError, match="line 1: too large"):
        read(path, need_references=False)


def test_a_loop_of_links_is_read_once(tmp_path):
    path = write(tmp_path, "shards/a.jsonl", LINES)
    for link in "again", "shards/up", "shards/back":
        (tmp_path / link).symlink_to(tmp_path)
    (tmp_path / "alias").symlink_to(path.parent)
    assert expand_paths(tmp_path) == expand_paths(f"{tmp_path}/**/*.jsonl") == [path]


def test_paths(tmp_path):
    names = ["b/2.csv", "b/1.csv", "a[1].jsonl", ".git/x.json", "b/._1.csv"]
    two, one, odd, *_ = [write(tmp_path, name, "") for name in names]
    assert expand_paths(tmp_path) == [odd, one, two]
    assert expand_paths(f"{tmp_path}/**/*.csv") == [one, two]
    assert expand_paths(odd) == [odd]
    assert not is_corpus_file(write(tmp_path, "essay.txt", "{Braces} open this essay."))
    with pytest.raises(InputError, match=r"gone\.jsonl: no such file"):
        Corpus(tmp_path / "gone.jsonl")


@pytest.mark.parametrize(
    "names",
    [("test.source", "test.target"), ("src.txt", "ref.txt"), ("a.txt.src.gz", "a.txt.tgt.tagged")],
)
def test_line_aligned_pairs(tmp_path, names):
    texts = write(tmp_path, names[0], "\n\n".join(row["text"] for row in ROWS))
    write(tmp_path, names[1], "<t> A café. </t>\r\nOf an empty line.\r\nNo match.\r\n\r\n")
    for spec in texts, tmp_path:
        assert [found[1:] for found in read(spec)] == [row[1:] for row in EXPECTED]
    write(tmp_path, names[1], "A café.\n")
    with pytest.raises(InputError, match=r"has 3 lines and .* has 1"):
        read(texts)


@pytest.mark.parametrize(
    "patterns",
    [
        ("texts/{}.txt", "summaries/{}.txt"),
        ("News Articles/sport/{}.txt", "Summaries/sport/{}.txt"),
        ("{}.txt", "{}.summary.txt"),
        ("{}_article.txt", "{}_abstract.txt"),
    ],
)
def test_folders_of_pairs(tmp_path, patterns):
    for row in ROWS:
        write(tmp_path, patterns[0].format(row["id"]), row["text"])
        write(tmp_path, patterns[1].format(row["id"]), row["summary"])
    write(tmp_path, "README.md", "About these files.")
    write(tmp_path, patterns[0].format("c"), "It has no summary.")
    write(tmp_path, patterns[1].format("d"), "It has no text.")
    corpus = Corpus(tmp_path)
    assert [(d.texts, d.references) for d in corpus] == [row[1:] for row in EXPECTED]
    assert corpus.skipped == 2


VALUES = st.recursive(st.none() | st.booleans() | st.integers() | st.text(), st.lists, max_leaves=4)


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(
    st.lists(st.fixed_dictionaries({"id": VALUES, "text": VALUES}), max_size=4),
    st.integers(3, 40),
    st.booleans(),
    st.booleans(),
)
def test_json_is_read_the_same_wherever_pieces_end(rows, size, as_array, escaped):
    lines = [json.dumps(row, ensure_ascii=escaped) for row in rows]
    text = "[" + ",\n".join(lines) + "]" if as_array else "\n".join(lines)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoding, "_BLOCK_BYTES", size)
        found = list(json_records.json_rows("a", io.BytesIO(text.encode("utf-8-sig")), ()))
    assert [(position.number, record) for position, record in found] == list(enumerate(rows, 1))


CELLS = st.text('ab é,;|\t"\n\r', max_size=12).map("x{}".format)


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(
    st.lists(
        st.builds(lambda text, summary: {"text": text, "summary": summary}, CELLS, CELLS),
        max_size=4,
    ),
    st.sampled_from(",;\t|"),
)
def test_tables_round_trip(tmp_path_factory, rows, separator):
    content = table(separator, ("text", "summary"), rows)
    path = write(tmp_path_factory.getbasetemp(), "round_trip.csv", content)
    assert [record for _, record in records(path)] == rows
