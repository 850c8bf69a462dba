import io
import json
import random
import sys
from email.message import EmailMessage
from html import escape

import pytest
from samples import epub, pptx, shape, zipped

import extsum_jax
from extsum_jax.cli.main import main
from extsum_jax.errors import InputError
from extsum_jax.readers.catalog import FORMATS
from extsum_jax.readers.files import document_from_bytes

OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
WORDS = "The ferry café Straße 10 5% x<y R&D it's (so) from wrote thanks and. Now! 港 μg 3:15 re-do"


def _each(template, paragraphs, quote=escape):
    return "".join(template.format(quote(text), n=n) for n, text in enumerate(paragraphs))


def _mail(paragraphs, subtype="plain"):
    message = EmailMessage()
    message["From"] = "ana@example.org"
    body = "\n\n".join(paragraphs) if subtype == "plain" else _each("<p>{}</p>", paragraphs)
    message.set_content(body, subtype)
    return bytes(message)


def _tex(text):
    return text.replace("%", r"\%").replace("&", r"\&")


TIMES = "00:00:0{n}.000 --> 00:00:0{n}.500\n"
WRITERS = {
    "zoom.vtt": lambda body: "WEBVTT\n\n" + _each("{n}\n" + TIMES + "Ana: {}\n\n", body),
    "film.srt": lambda body: _each("{n}\n" + TIMES + "{}\n\n", body, str),
    "teams.txt": lambda body: _each(TIMES + "Ana Ruiz\n{}\n", body, str),
    "chat.txt": lambda body: _each("3/4/31, 09:0{n} - Ana: {}\n", body, str),
    "plain.eml": _mail,
    "html.eml": lambda body: _mail(body, "html"),
    "paper.nxml": lambda body: f"<article><body>{_each('<p>{}</p>', body)}</body></article>",
    "paper.tex": lambda body: _each("\\emph{{{}}}\n\n", body, _tex),
    "slides.pptx": lambda body: pptx([shape(escape(text)) for text in body]),
    "book.epub": lambda body: epub([f"<p>{escape(text)}</p>" for text in body]),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_word_of_a_body_is_in_the_source_in_order(name):
    for seed in range(25):
        rng = random.Random(seed)
        body = [
            " ".join(rng.choices(WORDS.split(), k=rng.randint(1, 30))) + " ends."
            for _ in range(rng.randint(2, 8))
        ]
        data = WRITERS[name](body)
        data = data.encode() if isinstance(data, str) else data
        document = document_from_bytes(name, data, name[name.index(".") :])
        words = iter(document.source.split())
        assert all(word in words for word in " ".join(body).split()), seed
        assert all(s.text == document.source[s.start : s.end] for s in document.sentences)


@pytest.mark.parametrize(
    ("suffix", "data", "name"),
    [
        (".odt", zipped({"content.xml": "", "META-INF/manifest.xml": ""}), "OpenDocument"),
        (".docx", zipped({"content.xml": "", "META-INF/manifest.xml": ""}), "OpenDocument"),
        ("", zipped({"xl/workbook.xml": ""}), "Excel"),
        ("", zipped({"notes.txt": ""}), "ZIP"),
        (".docx", OLE + "WordDocument".encode("utf-16-le"), "DOC"),
        (".pptx", OLE + "EncryptedPackage".encode("utf-16-le"), "password"),
        (".doc", b"{\\rtf1 Hello.}", "RTF"),
        (".txt", b"\x89PNG\r\n", "an image"),
        ("", b'{\n "cells": []}', "Jupyter"),
        ("", b'[\n  {"text": "It rained."}]', "JSON"),
        (".xml", b"<rss><item>It rained.</item></rss>", "XML other than JATS"),
        ("", b'<?xml version="1.0"?><TEI>It rained.</TEI>', "XML other than JATS"),
        (".rst", b"It rained.", "reStructuredText"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_refused_by_name(suffix, data, name):
    with pytest.raises(InputError, match=f"^file: this is .*{name}.*not supported\\. \\w"):
        document_from_bytes("file", data, suffix)


@pytest.mark.parametrize("format", FORMATS, ids=lambda format: format.name)
def test_a_format_has_a_reader_that_survives_junk_or_else_a_remedy(format):
    assert bool(format.reader) != bool(format.remedy)
    for data in (b"", b"<{\\ 1:2 --> \xff") if format.reader else ():
        try:
            assert document_from_bytes("file", data, format.suffixes.split()[0]).id == "file"
        except InputError as error:
            assert str(error).startswith("file")


@pytest.mark.parametrize(
    "text", ["From: Ana\nTo: Bo\nSubject: Fog\n\nIt is thick.", "<3 to all.", "PK is a name."]
)
def test_prose_that_opens_like_a_format_is_prose(text):
    assert document_from_bytes("-", text.encode()).source == text


def test_python_takes_bytes_and_a_format():
    summarize = extsum_jax.load("lead")
    for text in ("It is **bold**.", b"It is **bold**."):
        assert summarize(text, input_format="md").text == "It is bold."
    assert summarize(epub(["<p>It is a book.</p>"])).to_dict()["title"] == "The Ferry"
    assert next(summarize.pipe([b"{\\rtf1 Hi.}"], input_format="txt")).text == "{\\rtf1 Hi.}"
    with pytest.raises(InputError, match="unknown input format 'word'; choose one of txt, md"):
        summarize(b"Hi.", input_format="word")


def test_standard_input_takes_a_format(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(rb"It is \emph{so}.")))
    assert main(["summarize", "--model", "lead", "--input-format", "tex", "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["sentences"][0]["text"] == "It is so."
