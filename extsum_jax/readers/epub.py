"""E-books in EPUB, whose chapters are web pages."""

from collections.abc import Iterator
from dataclasses import replace

import regex

from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.readers.archives import Archive, open_archive
from extsum_jax.readers.blocks import Block
from extsum_jax.readers.body import body_document
from extsum_jax.readers.decoding import decode
from extsum_jax.readers.html import html_blocks
from extsum_jax.readers.limits import MAX_HTML_TAGS, MAX_TEXT_FILE_BYTES, check_size
from extsum_jax.readers.style_sheets import class_styles

_ENCRYPTION = "META-INF/encryption.xml"
_APPARATUS = regex.compile(
    r"\b(?:cover|(?:half)?title-?page|toc|copyright-page|imprint|colophon|index|endnotes)\b"
)
_PAGE_TYPE = regex.compile(r"""<(?:body|section)\b[^<>]{0,300}\bepub:type=["']([^"']*)""")
# An HTML parser takes <title/> for an opening tag, and the whole chapter for its content.
_SELF_CLOSED = regex.compile(r"<(?!br\b)(\w++)([^<>]*+)(?<=/)>")


def epub_document(id: str, data: bytes) -> Document:
    """The chapters in reading order. The cover, contents and imprint are set aside."""
    with open_archive(id, data, "EPUB") as archive:
        roots = archive.xml("META-INF/container.xml").iter("{*}rootfile")
        name = next((root.get("full-path", "") for root in roots), "")
        title = archive.xml(name).findtext("{*}metadata//{*}title")
        blocks = list(_blocks(archive, name))
    return body_document(id, blocks, title=title)


def _blocks(archive: Archive, package_name: str) -> Iterator[Block]:
    tags = size = 0
    sheets = (archive.read(name) for name in sorted(archive.names) if name.endswith(".css"))
    styles = class_styles(sheet.decode(errors="replace") for sheet in sheets)
    for name, is_apparatus in _chapters(archive, package_name).items():
        data = archive.read(name)
        check_size(archive.id, tags := tags + data.count(b"<"), MAX_HTML_TAGS, "tags")
        check_size(archive.id, size := size + len(data), MAX_TEXT_FILE_BYTES, "bytes of chapters")
        markup = _SELF_CLOSED.sub(r"<\1\2></\1>", decode(archive.id, data)).replace("/></", "></")
        page_types = " ".join(_PAGE_TYPE.findall(markup))
        is_apparatus |= markup.count("<section") < 2 and bool(_APPARATUS.search(page_types))
        for block in html_blocks(markup, styles):
            yield replace(block, kind="aside") if is_apparatus else block


def _chapters(archive: Archive, package_name: str) -> dict[str, bool]:
    """Each chapter's member, and whether the package lists it as no part of the text."""
    package = archive.xml(package_name)
    items = {item.get("id"): item for item in package.iterfind("{*}manifest/{*}item")}
    guided = {  # a link to a place within a chapter matches no member
        archive.linked(package_name, reference.get("href", ""))
        for reference in package.iterfind("{*}guide/{*}reference")
        if _APPARATUS.fullmatch(reference.get("type", ""))
    }
    chapters = {}
    for entry in package.iterfind("{*}spine/{*}itemref"):
        item = items[entry.get("idref")]
        if "html" in item.get("media-type", "html"):
            name = archive.linked(package_name, item.get("href", ""))
            chapters[name] = name in guided or "nav" in item.get("properties", "").split()
    if _ENCRYPTION in archive.names:  # which free books have too, for their fonts
        locked = archive.xml(_ENCRYPTION).iter("{*}CipherReference")
        if any(archive.linked("", each.get("URI", "")) in chapters for each in locked):
            raise InputError(f"{archive.id}: this EPUB is locked by DRM. Give a copy without it.")
    return chapters
