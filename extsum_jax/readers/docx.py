"""Word documents, in the usual and the strict dialect of Office Open XML."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import regex

from extsum_jax.readers.archives import Archive, Element, local_name, open_archive
from extsum_jax.readers.blocks import Block, text_blocks
from extsum_jax.readers.notation import formula, from_symbol_font, subscript, superscript
from extsum_jax.readers.prose import is_prose, may_be_heading, table_row

_HEADING_STYLE = regex.compile(r"heading (\d)")
_ASIDE_STYLE = regex.compile(r"^(sub)?title$|caption|^toc|table of|bibliography|footnote")
_STYLE_OF_NO_PROSE = regex.compile(r"^author|^date|code|preformatted|macro")
# Deleted and moved-away text, the readings above Japanese words, and second copies of drawings.
_UNSEEN = ("del", "moveFrom", "rt", "Fallback", "txbxContent")
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_SHIFTS = {"superscript": superscript, "subscript": subscript}
_RAISED = regex.compile(r"[5-9]|1\d")  # half-points above the line, set by hand
_MARGINS = ("footnotes", "endnotes", "header", "footer")
_LONGEST_LINEAGE = 20  # styles

Properties = dict[str, str]  # a paragraph's, a run's or a style's, by their local names


class _Run(NamedTuple):
    text: str
    struck: bool = False  # or hidden
    shift: str = ""
    bold: bool = False


class Content(NamedTuple):
    blocks: list[Block]
    title: str | None
    typed: str  # the body with its own lines and spacing, by which a transcript is told
    asides: list[str]  # what `typed` lacks: struck text, notes and running heads


def read_docx(id: str, data: bytes) -> Content:
    with open_archive(id, data, "DOCX") as archive:
        package = dict(_related(archive, ""))
        main = package.get("officeDocument", "word/document.xml")
        parts = list(_related(archive, main))
        body = archive.xml(main).find("{*}body")
        if body is None:
            raise KeyError(main)
        reader = _Reader([archive.xml(name) for kind, name in parts if kind == "styles"])
        blocks = list(reader.blocks(body))
        typed, struck = "\n".join(reader.typed), list(reader.struck)
        margins = (archive.xml(name) for kind, name in parts if kind in _MARGINS)
        notes = dict.fromkeys(block.text for part in margins for block in reader.blocks(part))
        core = package.get("core-properties")
        title = reader.title or (core and archive.xml(core).findtext("{*}title"))
    if body.find(".//{*}altChunk") is not None:
        logging.getLogger(__name__).warning(
            "%s: a file embedded in it is not read; save it again in Word to merge that in.", id
        )
    blocks += [Block(note, "aside") for note in notes]
    return Content(blocks, title or None, typed, list(filter(None, [*struck, *notes])))


def _related(archive: Archive, name: str) -> Iterator[tuple[str, str]]:
    """The kind and name of each member that this one links to. Word forgives a broken link."""
    folder, slash, file = name.rpartition("/")
    if (links := f"{folder}{slash}_rels/{file}.rels") in archive.names:
        for link in archive.xml(links):
            if (target := archive.linked(name, link.get("Target", ""))) in archive.names:
                yield link.get("Type", "").rpartition("/")[2], target


def _attribute(element: Element, name: str, default: str = "") -> str:
    return next((v for key, v in element.items() if key.rpartition("}")[2] == name), default)


def _properties(element: Element | None) -> Properties:
    return {
        local_name(each): _attribute(each, "ascii" if local_name(each) == "rFonts" else "val", "1")
        for each in (() if element is None else element)
    }


def _is_on(properties: Properties, *names: str) -> bool:
    return any(properties.get(name, "0") not in ("0", "false", "off") for name in names)


class _Reader:
    def __init__(self, style_sheets: list[Element]) -> None:
        self.title: str | None = None
        self.typed: list[str] = []
        self.struck: list[str] = []
        own = {
            _attribute(style, "styleId"): _properties(style)
            | _properties(style.find("{*}pPr"))
            | _properties(style.find("{*}rPr"))
            for sheet in style_sheets
            for style in sheet.iterfind("{*}style")
        }
        self.styles = {key: _inherited(style, own) for key, style in own.items()}

    def blocks(self, parent: Element) -> Iterator[Block]:
        for element in parent:
            name = local_name(element)
            if name == "p":
                yield from self._paragraph(element)
            elif name == "tr" and len(cells := _outermost(element, "tc")) > 1:
                yield from self._row([list(self.blocks(cell)) for cell in cells])
            elif name not in _UNSEEN:  # content controls, and tables that only frame their text
                yield from self.blocks(element)

    def _row(self, cells: list[list[Block]]) -> Iterator[Block]:
        blocks = [block for cell in cells for block in cell if block.text]
        if not any(is_prose(block.text) for block in blocks):
            yield from table_row([" ".join(block.text for block in cell) for cell in cells])
            return
        for block in blocks:
            is_heading = block.kind == "heading" and block.level < 9
            if block.kind == "aside" or is_heading:
                yield block
            else:
                yield replace(block, kind="item" if is_prose(block.text) else "aside")

    def _paragraph(self, element: Element) -> Iterator[Block]:
        own = _properties(element.find("{*}pPr"))
        style = self.styles.get(own.get("pStyle", ""), {})
        name, properties = style.get("name", "").lower(), style | own
        runs = list(self._runs(element, style))
        kept = [run for run in runs if not run.struck]
        self.typed.append(_text(kept))
        text = self.typed[-1].strip()
        line, outline = " ".join(text.split()), properties.get("outlineLvl", "9")
        if name == "title":
            self.title = self.title or line
        if _ASIDE_STYLE.search(name) or (_STYLE_OF_NO_PROSE.search(name) and not is_prose(line)):
            yield Block(text, "aside")
        elif outline in tuple("012345678") and not (len(line) > 100 and is_prose(line)):
            yield Block(line, "heading", int(outline) + 1)
        elif "list" in name or "numPr" in properties:
            yield from text_blocks(text, "item")
        elif (
            may_be_heading(line)
            and "\n" not in text
            and all(r.bold for r in kept if r.text.strip())
        ):
            yield Block(line, "heading", 9)
        else:
            yield from text_blocks(text, "paragraph")
        for struck, group in groupby(runs, key=lambda run: run.struck):
            if struck:
                self.struck.append(_text(list(group)).strip())
                yield Block(self.struck[-1], "aside")
        for box in _outermost(element, "txbxContent"):
            yield from self._row([list(self.blocks(box))])

    def _runs(self, parent: Element, inherited: Properties) -> Iterator[_Run]:
        if local_name(parent) == "r":
            own = _properties(parent.find("{*}rPr"))
            inherited = inherited | self.styles.get(own.get("rStyle", ""), {}) | own
        for element in parent:
            name = local_name(element)
            if text := _characters(element, name, inherited.get("rFonts", "")):
                struck = _is_on(inherited, "strike", "dstrike", "vanish")
                is_raised = _RAISED.fullmatch(inherited.get("position", "")) and len(text) < 5
                shift = "superscript" if is_raised else inherited.get("vertAlign", "")
                yield _Run(text, struck, shift, _is_on(inherited, "b"))
            elif name not in _UNSEEN and not name.endswith("Pr"):
                yield from self._runs(element, inherited)


def _inherited(style: Properties, styles: dict[str, Properties]) -> Properties:
    """With the properties of the styles it is based on, which templates rename freely."""
    merged: Properties = {}
    for _ in range(_LONGEST_LINEAGE):
        heading = _HEADING_STYLE.fullmatch(style.get("name", "").lower())
        merged = style | ({"outlineLvl": str(int(heading[1]) - 1)} if heading else {}) | merged
        style = styles.get(style.get("basedOn", ""), {})
    return merged


def _outermost(parent: Element, name: str) -> list[Element]:
    found = []
    for element in parent:
        if local_name(element) == name:
            found.append(element)
        elif local_name(element) not in _UNSEEN:
            found += _outermost(element, name)
    return found


def _characters(element: Element, name: str, font: str) -> str:
    if name == "t":
        return from_symbol_font(element.text or "") if font == "Symbol" else element.text or ""
    if name == "sym":
        code = chr(int(_attribute(element, "char", "FFFD")[-4:], 16))
        is_symbol = _attribute(element, "font") == "Symbol"
        return from_symbol_font(code) if is_symbol else code if code.isprintable() else "\ufffd"
    return equation(element) if name == "oMath" else _CHARACTERS.get(name, "")


def _text(runs: list[_Run]) -> str:
    return "".join(
        _SHIFTS.get(shift, str)("".join(run.text for run in group))
        for shift, group in groupby(runs, key=lambda run: run.shift)
    )


def equation(element: Element) -> str:
    """An Office equation on one line."""
    name = local_name(element)
    if name == "t":
        return element.text or ""
    settings = _properties(element.find(f"{{*}}{name}Pr"))
    inner = [each for each in element if not local_name(each).endswith(("Pr", *_UNSEEN))]
    parts = list(map(equation, inner))
    if name == "d":
        between = settings.get("sepChr", "|").join(parts)
        return settings.get("begChr", "(") + between + settings.get("endChr", ")")
    if name == "nary":
        return (
            f"{formula('sSubSup', [settings.get('chr', '∫'), *parts[:-1]])} {''.join(parts[-1:])}"
        )
    if name in ("acc", "bar"):
        return "".join(parts) + settings.get("chr", "\u0302" if name == "acc" else "\u0305")
    return " ".join(parts) if name == "func" else formula(name, parts)
