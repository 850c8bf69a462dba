"""PowerPoint slides: their text, tables, diagrams and speaker's notes."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace

from extsum_jax.document import Document
from extsum_jax.readers.archives import Archive, Element, local_name, open_archive
from extsum_jax.readers.blocks import Block, assemble
from extsum_jax.readers.docx import equation
from extsum_jax.readers.limits import check_size
from extsum_jax.readers.notation import subscript, superscript
from extsum_jax.readers.prose import table_row

_PRESENTATION = "ppt/presentation.xml"
_TITLES = ("title", "ctrTitle")
_FURNITURE = ("dt", "ftr", "hdr", "sldNum", "subTitle")
_SHORTEST_CLAIM = 6  # words; a title this long states the slide's point


def pptx_document(id: str, data: bytes) -> Document:
    """A slide is a page and its title a section. Hidden slides are set aside."""
    blocks: list[Block] = []
    title = None
    with open_archive(id, data, "PPTX") as archive:
        links = _links(archive, _PRESENTATION)
        entries = archive.xml(_PRESENTATION).iterfind("{*}sldIdLst/{*}sldId")
        names = [links[value] for entry in entries for key, value in entry.items() if "}id" in key]
        for number, name in enumerate(dict.fromkeys(names), 1):
            slide = archive.xml(name)
            if number == 1:
                title = _title(slide)
            is_hidden = slide.get("show") in ("0", "false")
            for block in _slide(archive, name, slide, number):
                kind = "aside" if is_hidden else block.kind
                blocks.append(replace(block, kind=kind, pages=((0, number),)))
    check_size(id, sum(len(block.text) for block in blocks))
    return assemble(id, [block for block in blocks if block.text], title)


def _links(archive: Archive, name: str) -> dict[str, str]:
    """The members that a member refers to, by their ids."""
    folder, file = posixpath.split(name)
    relations = f"{folder}/_rels/{file}.rels"
    if relations not in archive.names:
        return {}
    return {
        relation.get("Id"): archive.linked(name, relation.get("Target", ""))
        for relation in archive.xml(relations)
        if relation.get("TargetMode") != "External"
    }


def _slide(archive: Archive, name: str, slide: Element, number: int) -> Iterator[Block]:
    title = _title(slide)
    is_claim = number > 1 and len(title.split()) >= _SHORTEST_CLAIM
    yield Block(title if title and not is_claim else f"Slide {number}", "heading", 1)
    if is_claim:
        yield Block(title)
    yield from _blocks(slide)
    for member in dict.fromkeys(_links(archive, name).values()):
        if member.startswith(("ppt/diagrams/data", "ppt/notesSlides/")) and member in archive.names:
            yield from _blocks(archive.xml(member))


def _role(shape: Element) -> str | None:
    placeholder = shape.find("{*}nvSpPr/{*}nvPr/{*}ph")
    return None if placeholder is None else placeholder.get("type")


def _title(slide: Element) -> str:
    shapes = (shape for shape in slide.iter("{*}sp") if _role(shape) in _TITLES)
    return " ".join(word for shape in shapes for word in _lines(shape).split())


def _blocks(element: Element, is_aside: bool = False) -> Iterator[Block]:
    name = local_name(element)
    if name == "p":
        yield Block(" ".join(_text(element).split()), "aside" if is_aside else "item")
        struck = "".join(run.findtext("{*}t", "") for run in element if _is_struck(run))
        yield Block(struck.strip(), "aside")
    elif name == "tr":
        yield from table_row([" ".join(_lines(cell).split()) for cell in element.iter("{*}tc")])
    elif name != "Fallback" and _role(element) not in _TITLES:  # a fallback repeats its neighbour
        is_hidden = element.find("*/{*}cNvPr[@hidden='1']") is not None
        is_aside = is_aside or is_hidden or _role(element) in _FURNITURE
        for child in element:
            yield from _blocks(child, is_aside)


def _lines(element: Element) -> str:
    return "\n".join(map(_text, element.iter("{*}p")))


def _is_struck(run: Element) -> bool:
    style = run.find("{*}rPr")
    return style is not None and style.get("strike", "noStrike") != "noStrike"


def _text(element: Element) -> str:
    name = local_name(element)
    if name == "br":
        return " "
    if name == "oMath":
        return equation(element)
    if name not in ("r", "fld"):
        return "".join(map(_text, element))
    text, style = element.findtext("{*}t", ""), element.find("{*}rPr")
    shift = "0" if style is None else style.get("baseline", "0")
    if _is_struck(element):
        return ""
    if shift.rstrip("%") == "0":
        return str(text)
    return subscript(text) if shift.startswith("-") else superscript(text)
