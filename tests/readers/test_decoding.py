"""Bytes become the text that was written, or the log says why not."""

import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extsum_jax.errors import InputError
from extsum_jax.readers import decoding
from extsum_jax.readers.decoding import decode, decode_stream

TEXT = "The café is shut – it’s being painted.\r\nA ticket costs €5.\n"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_encodings_agree(encoding, caplog):
    assert decode("a", TEXT.encode(encoding)) == TEXT
    assert bool(caplog.text) == (encoding == "cp1252")


@pytest.mark.parametrize("text", ["café", "€ 5", "½ × ¾ ± µ", "“Hi”", "Ñandú", "naïve à"])
def test_short_windows_text(text):
    assert decode("a", text.encode("cp1252")) == text


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_utf8_is_never_misread(text):
    assert decode("a", text.encode()) == text


def test_control_characters_are_no_sign_of_an_encoding(caplog):
    text = "Page one.\f\x7f\x1b[0m" + " Page two." * 30
    assert (decode("a", text.encode()), caplog.text) == (text, "")


@pytest.mark.parametrize(
    ("text", "encoding", "charset"),
    [
        (TEXT, "cp1252", "iso-8859-1"),
        (TEXT, "utf-8", "iso-8859-1"),
        (TEXT, "utf-8", "no-such-charset"),
        (TEXT, "utf-8", "utf-16"),
        (TEXT, "utf-8", "x-user-defined"),
        (TEXT, "utf-8", "iso-2022-kr"),
        ("港の壁を直します。", "shift_jis", "Shift_JIS"),
        ("港の壁を直します。", "iso2022_jp", "iso-2022-jp"),
        ("明天会下雨。", "gbk", "gb2312"),
        ("明天會下雨。", "big5", "big5"),
        ("Цены выросли.", "cp1251", "windows-1251"),
    ],
)
def test_declared_charsets(text, encoding, charset):
    assert decode("a", text.encode(encoding), charset) == text


def test_a_bad_byte_is_reported(caplog):
    assert decode("a", TEXT.encode() + b"\xa3 each", "utf-8") == TEXT + "\ufffd each"
    assert "a: bytes that are not UTF-8" in caplog.text
    assert decode("cut", "é€".encode()[:-1]) == "é\ufffd"
    decode("b", TEXT.encode() + b"\xa3 each")
    assert "b: not UTF-8" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_stream_may_open_with_any_length_of_ascii(monkeypatch, encoding):
    monkeypatch.setattr(decoding, "_BLOCK_BYTES", 101)
    text = "Plain words.\x7f\f\n" * 50 + TEXT * 20
    pieces = list(decode_stream("a", io.BytesIO(text.encode(encoding))))
    assert "".join(pieces) == text
    assert len(pieces) > 9


def test_binary_is_refused():
    with pytest.raises(InputError, match="a: not a text file"):
        decode("a", b"\x7fELF\x02\x01" + bytes(200))
