import subprocess
import sys

import pytest

from extsum_jax.errors import InputError
from extsum_jax.readers.files import document_from_bytes, read_document
from extsum_jax.readers.limits import MAX_BINARY_FILE_BYTES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_text_file_is_its_own_source(tmp_path, encoding):
    text = "The café opened.\r\nΣ is 我们的.\r\n"
    (path := tmp_path / "notes").write_bytes(text.encode(encoding))
    document = read_document(path)
    assert (document.id, document.source) == (str(path), text)
    assert document.texts == ["The café opened.", "Σ is 我们的."]


def test_the_suffix_gives_the_format_in_any_case(tmp_path):
    (path := tmp_path / "README.MD").write_text("It is **bold**.")
    assert read_document(path).texts == ["It is bold."]


def test_a_web_page_on_standard_input_is_recognized():
    assert document_from_bytes("stdin", b"\n<!DOCTYPE html><p>It rained.").texts == ["It rained."]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.txt", bytes(50) + b"\x01\x02", "a.txt: not a text file"),
        ("a.pdf", b"%PDF-1.7 cut short", "a.pdf: not a readable PDF"),
        ("a.pdf", b"", "a.pdf: not a readable PDF"),
        ("a.docx", b"plain text", "a.docx: not a readable DOCX"),
    ],
)
def test_unreadable_files_are_named(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_document(tmp_path / name)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.txt: No such file"):
        read_document(tmp_path / "gone.txt")


def test_a_huge_file_is_refused_unread(tmp_path):
    with (path := tmp_path / "huge.txt").open("wb") as file:
        file.truncate(MAX_BINARY_FILE_BYTES + 1)
    with pytest.raises(InputError, match="too large"):
        read_document(path)


def test_a_book_loses_no_sentence():
    paragraph = "The tide rose over the wall and\nthen it fell. " * 10
    document = document_from_bytes("book", "\n\n".join([paragraph] * 5000).encode())
    assert len(document.sentences) == 50_000


def test_plain_text_imports_no_format_library():
    code = (
        "import sys; from extsum_jax.readers.files import document_from_bytes as read;"
        "read('d', b'Hi.'); print(set(sys.modules) & "
        "{'bs4', 'docx', 'markdown_it', 'pypdfium2', 'lxml', 'pylatexenc'})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("data", [b'{"text": "It rained."}\n', b'[{"text": "It rained."}]'])
def test_piped_records_are_not_taken_for_prose(data):
    with pytest.raises(InputError, match="this is JSON"):
        document_from_bytes("-", data)
