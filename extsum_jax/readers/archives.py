"""Zipped formats and XML, read within the size limits and with no entity expanded or fetched."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from html.entities import html5
from typing import Any
from urllib.parse import unquote

from lxml import etree

from extsum_jax.errors import InputError
from extsum_jax.readers.limits import MAX_UNZIPPED_BYTES, MAX_XML_TAGS, check_size

Element = Any  # of lxml, which has no types


class Archive:
    """A ZIP file's members. All that is read from it counts towards one limit."""

    def __init__(self, id: str, data: bytes) -> None:
        self.id = id
        self._file = zipfile.ZipFile(io.BytesIO(data))
        self.names = frozenset(self._file.namelist())
        self._unzipped = self._tags = 0

    def read(self, name: str) -> bytes:
        member = self._file.getinfo(name)
        self._unzipped += member.file_size
        check_size(self.id, self._unzipped, MAX_UNZIPPED_BYTES, "bytes of unzipped text")
        # Other methods are not allowed in these formats, and zipfile unpacks them without bound.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile(name)
        with self._file.open(member) as file:
            return file.read(member.file_size)

    def xml(self, name: str) -> Element:
        data = self.read(name)
        self._tags += data.count(b"<")
        check_size(self.id, self._tags, MAX_XML_TAGS, "tags")
        return parse_xml(f"{self.id} ({name})", data)

    def linked(self, name: str, link: str) -> str:
        """The name of the member that a link in member `name` points to."""
        path = posixpath.normpath(posixpath.join(posixpath.dirname(name), link)).lstrip("/")
        return path if path in self.names else unquote(path)


@contextmanager
def open_archive(id: str, data: bytes, format: str) -> Iterator[Archive]:
    """Damage, or a member found missing, becomes an InputError that names the format."""
    try:
        yield Archive(id, data)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError) as error:
        raise InputError(
            f"{id}: not a readable {format} file; it may be damaged or encrypted. "
            f"Save it again as {format}, without a password."
        ) from error


def parse_xml(id: str, data: bytes) -> Element:
    """The root element. Entities that HTML names become their characters; others are refused."""
    check_size(id, data.count(b"<"), MAX_XML_TAGS, "tags")
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        reason = " ".join(str(error.msg).split())[:120]
        raise InputError(f"{id}: not readable as XML ({reason}). Save it again.") from error
    for entity in root.iter(etree.Entity):
        if f"{entity.name};" not in html5:
            raise InputError(
                f"{id}:{entity.sourceline}: the entity {entity.text} is not expanded. "
                "Put its text in its place."
            )
        entity.tail = html5[f"{entity.name};"] + (entity.tail or "")
    etree.strip_elements(root, etree.Entity, with_tail=False)
    return root


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]
