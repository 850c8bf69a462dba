"""Mail, one message or a mailbox, parsed by the standard library."""

from collections.abc import Iterator
from dataclasses import replace
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.policy import Compat32
from email.utils import parsedate_tz
from itertools import groupby
from typing import cast

import regex

from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.readers.blocks import Block, assemble, text_blocks
from extsum_jax.readers.conversations.replies import authors, display_name, unquote_forwarded
from extsum_jax.readers.decoding import decode
from extsum_jax.readers.limits import MAX_HTML_TAGS, check_size

_SEPARATOR = regex.compile(rb"(?m)^From \S+ [^\n]*\d\d:\d\d[^\n]*\n(?=[\w-]+:)")
_ESCAPED_FROM = regex.compile(rb"(?m)^>(?=>*From )")
_PREFIXES = regex.compile(r"(?i)(?:(?:re|aw|sv|antw|(?P<forward>fwd?|wg|tr|rv)): *)*")
_SOFT_BREAK = regex.compile(r"(?m)^(?!>|-- \r?$).*\K \r?\n(?![>\r\n]|-- )")
_ENCODING = "Content-Transfer-Encoding"
_SHOWN_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_LONGEST_STUB = 200  # bytes, as in "Your program cannot show this mail"
_LONGEST_PARSED_HEADER = 5000  # characters; parsing one takes quadratic time


class _Policy(Compat32):
    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        if name.lower().startswith("content-") and len(value) > _LONGEST_PARSED_HEADER:
            raise ValueError(name)
        return name, value


def mail_document(id: str, data: bytes) -> Document:
    """One document of all messages. A subject is a section, and the first is the title."""
    blocks: list[Block] = []
    title = section = None
    characters = 0
    try:
        for message in _messages(data):
            subject = _header(id, message, "Subject")
            title = title or subject
            topic = _PREFIXES.sub("", subject, count=1)
            if topic and topic != section:
                blocks.append(Block(section := topic, "heading", 1))
            for block in _message_blocks(id, message):
                check_size(id, characters := characters + len(block.text))
                blocks.append(block)
    except InputError:
        raise
    except (RecursionError, ValueError) as error:
        raise InputError(
            f"{id}: a header is damaged, or its parts nest too deeply. Save the mail as text."
        ) from error
    return assemble(id, blocks, title)


def _messages(data: bytes) -> Iterator[Message]:
    data = regex.sub(rb"\r(?!\n)", b"\n", data.removeprefix(b"\xef\xbb\xbf").lstrip())
    if not _SEPARATOR.match(data):
        yield message_from_bytes(data, policy=_Policy())
        return
    for message in _SEPARATOR.split(data)[1:]:
        yield message_from_bytes(_ESCAPED_FROM.sub(b"", message), policy=_Policy())


def _header(id: str, message: Message, name: str) -> str:
    value = message.get(name, "")
    try:
        is_long = len(str(value)) > _LONGEST_PARSED_HEADER
        pieces = [(str(value), None)] if is_long else decode_header(value)
    except HeaderParseError:
        pieces = [(str(value), None)]
    texts = (text if isinstance(text, str) else decode(id, text, code) for text, code in pieces)
    return " ".join("".join(texts).split())


def _message_blocks(id: str, message: Message) -> Iterator[Block]:
    headers = {name: _header(id, message, name) for name in _SHOWN_HEADERS}
    if shown := [f"{name}: {value}" for name, value in headers.items() if value]:
        yield Block("\n".join(shown), "aside")
    sender = display_name(headers["From"])
    date = parsedate_tz(headers["Date"])
    times = ((0, "{}-{:02}-{:02} {:02}:{:02}".format(*date)),) if date else ()
    prefixes = _PREFIXES.match(headers["Subject"])
    is_forward = bool(prefixes and prefixes["forward"] and prefixes.starts("forward")[0] == 0)
    for part in _parts(message):
        if part.get_content_type() == "message/rfc822" and part.is_multipart():
            yield from _message_blocks(id, cast(Message, part.get_payload(0)))
        elif not _is_body(part):
            name = part.get_filename() or part.get_content_type()
            yield Block(f"Attachment, not read: {name}", "aside")
        else:
            for block, author in _body_blocks(id, part, sender, is_forward):
                own_times = times if author == sender else ()
                yield (
                    block
                    if author is None
                    else replace(block, speaker=author or None, times=own_times)
                )


def _parts(part: Message) -> Iterator[Message]:
    """The parts that a mail program shows: of alternatives, the plain one unless it is a stub."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    choices = [list(_parts(child)) for child in cast(list[Message], part.get_payload())]
    if part.get_content_subtype() == "alternative" and choices:
        plain, rich = choices[0], max(choices, key=_body_length)
        is_stub = _body_length(plain) < min(_LONGEST_STUB, _body_length(rich) / 10)
        choices = [rich if is_stub else plain]
    for choice in choices:
        yield from choice


def _is_body(part: Message) -> bool:
    is_text = part.get_content_type() in ("text/plain", "text/html")
    is_text |= part.get_content_maintype() == "multipart"  # whose boundary was not found
    return is_text and part.get_content_disposition() != "attachment"


def _body_length(parts: list[Message]) -> int:
    return sum(len(_content(part).strip()) for part in parts if _is_body(part))


def _content(part: Message) -> bytes:
    if _ENCODING in part:  # "base64 " would be taken for no encoding
        part.replace_header(_ENCODING, str(part[_ENCODING]).strip())
    return cast(bytes, part.get_payload(decode=True) or b"")


def _body_blocks(
    id: str, part: Message, sender: str, is_forward: bool
) -> Iterator[tuple[Block, str | None]]:
    """Each block with its author, or with None if it is set aside."""
    text = decode(id, _content(part), part.get_content_charset())
    if part.get_content_subtype() == "html":
        blocks = _html_blocks(id, text)
        lines = unquote_forwarded([block.text for block in blocks])
        for block, line, author in zip(
            blocks, lines, authors(lines, sender, is_forward), strict=True
        ):
            is_read = author is not None and block.kind != "aside"
            yield (Block(line), author) if is_read else (Block(line, "aside"), None)
        return
    check_size(id, len(text))
    if str(part.get_param("format")).lower() == "flowed":
        text = _SOFT_BREAK.sub("" if str(part.get_param("delsp")).lower() == "yes" else " ", text)
    lines = unquote_forwarded(text.splitlines())
    written = zip(authors(lines, sender, is_forward), lines, strict=True)
    for author, run in groupby(written, key=lambda pair: pair[0]):
        text = "\n".join(line for _, line in run).strip()
        if author is not None:
            yield from ((block, author) for block in text_blocks(text, "paragraph"))
        elif text:
            yield Block(text, "aside"), None


def _html_blocks(id: str, markup: str) -> list[Block]:
    """Quotations and signatures are marked as plain mail marks them."""
    from bs4 import BeautifulSoup

    from extsum_jax.readers.html import html_blocks

    check_size(id, markup.count("<"), MAX_HTML_TAGS, "tags")
    page = BeautifulSoup("<html>" + markup, "lxml")
    for tag in page.select("blockquote, .gmail_signature, .moz-signature, #Signature"):
        if not tag.decomposed:
            lines = [block.text for block in html_blocks(tag.decode_contents())]
            tag.clear(decompose=True)
            tag.name, tag.attrs = "div", {}
            tag.extend([page.new_tag("p", string=f"> {line}") for line in lines])
    return list(html_blocks(str(page)))
