"""HTML, parsed by Beautiful Soup."""

from collections import Counter
from collections.abc import Iterator, Mapping, Set
from itertools import groupby
from typing import NamedTuple

import regex
from bs4 import BeautifulSoup, NavigableString, Tag
from bs4.dammit import EncodingDetector

from extsum_jax.document import Document
from extsum_jax.readers.blocks import Block, Kind, text_blocks
from extsum_jax.readers.body import body_document
from extsum_jax.readers.decoding import decode
from extsum_jax.readers.furniture import UNSEEN, furniture, is_hidden, is_link
from extsum_jax.readers.limits import MAX_HTML_TAGS, check_size
from extsum_jax.readers.lines import ENDS_SENTENCE
from extsum_jax.readers.notation import formula, subscript, superscript
from extsum_jax.readers.outlines import mark_outline_headings
from extsum_jax.readers.prose import is_prose, may_be_heading
from extsum_jax.readers.style_sheets import class_styles

_BLOCK = regex.compile(
    r"p|div|h[1-6]|li|[uod]l|d[dt]|pre|blockquote|section|article|main|body|header|footer|aside|nav"
    r"|table|t[rdh]|caption|figure|figcaption|address|details|summary|form|center|hr|dialog|html"
    r"|fieldset|legend|hgroup"
)
_ASIDE_TAGS = ("pre", "figcaption", "caption", "nav", "aside")
_STRUCK_TAGS = ("s", "del", "strike")
_SHIFTS = {"sup": superscript, "super": superscript, "sub": subscript}
_SHIFTING_STYLE = regex.compile(r"vertical-align\s*:\s*(super|sub)")
_BOLD_STYLE = regex.compile(r"(?i)font-weight\s*:\s*(?:bold|[6-9]00)|font\s*:[^;]*bold")
_SYMBOL = regex.compile(r"[\p{Sm}\p{Greek}µ°]")  # older journals draw these as images
_SPACES = regex.compile(r"\s+")
_LARGEST_FORMULA = 300  # elements; an unclosed <sup> holds the rest of the page


class _Context(NamedTuple):
    """What the elements around a piece of text make of it."""

    block: str = "body"  # the name of the nearest block element
    aside: bool = False
    struck: bool = False  # or hidden, in the middle of a block
    linked: bool = False
    bold: bool = False
    in_cell: bool = False  # of a table of data
    verbatim: bool = False


def html_document(id: str, data: bytes) -> Document:
    """The source is all the page's text, and the site's furniture in it is set aside."""
    check_size(id, data.count(b"<"), MAX_HTML_TAGS, "tags")
    root = _parsed(decode(id, data, EncodingDetector.find_declared_encoding(data, is_html=True)))
    return body_document(id, _Page(root, *furniture(root)).blocks(), title=_title(root))


def html_blocks(markup: str, styles: Mapping[str, str] | None = None) -> Iterator[Block]:
    """The blocks of markup that has no web site around it, given its linked `class_styles`."""
    return _Page(_parsed(markup, styles), set(), set()).blocks()


def _parsed(markup: str, linked: Mapping[str, str] | None = None) -> Tag:
    # The prefix stops Beautiful Soup from warning that short input looks like a URL or XML.
    root = BeautifulSoup("<html>" + markup, "lxml")
    styles = {**(linked or {}), **class_styles(tag.get_text() for tag in root("style"))}
    for tag in root("span", class_=True) if styles else ():
        effects = [styles.get(name, "") for name in tag.get_attribute_list("class")]
        tag["style"] = ";".join([str(tag.get("style", "")), *effects])
    mark_outline_headings(root)
    return root


def _title(root: Tag) -> str | None:
    """The headline, without the site's name that <title> adds to it."""
    named = root.find("title")
    title = " ".join(named.get_text().split()) if named and not named.find_parent("svg") else ""
    headlines = [" ".join(h1.get_text().split()) for h1 in root.find_all("h1", limit=5)]
    shared = [line for line in headlines if line in title and 2 * len(line) > len(title)]
    return max(shared, key=len, default=title or next(iter(headlines), ""))[:500] or None


class _Page:
    """Walks the tree without recursion, since unclosed tags nest thousands deep."""

    def __init__(self, root: Tag, furniture: Set[int], wrappers: Set[int]) -> None:
        self.root, self.furniture, self.wrappers = root, furniture, wrappers
        self.elements: Counter[int] = Counter()  # by id(tag): how many it holds
        self.holds_blocks: set[int] = set()
        for tag in reversed([node for node in root.descendants if isinstance(node, Tag)]):
            self.elements[id(tag.parent)] += 1 + self.elements[id(tag)]
            if id(tag) in self.holds_blocks or _BLOCK.fullmatch(tag.name):
                self.holds_blocks.add(id(tag.parent))

    def blocks(self) -> Iterator[Block]:
        row: list[str] = []  # cells of data, which are shown side by side
        for pieces in self._runs():
            for block in _blocks_of(pieces):
                if block.kind == "aside" and pieces[0][1].in_cell:
                    row.append(block.text)
                else:
                    yield from [Block(" | ".join(row), "aside"), block] if row else [block]
                    row = []
            if row and not pieces:
                yield Block(" | ".join(row), "aside")
                row = []

    def _runs(self) -> Iterator[list[tuple[str, _Context]]]:
        """The pieces of text of each block in turn, and an empty list at the end of a table row."""
        pieces: list[tuple[str, _Context]] = []
        stack: list[tuple[object, _Context]] = [(self.root, _Context())]
        while stack:
            node, place = stack.pop()
            if type(node) is NavigableString:
                pieces.append((node if place.verbatim else _SPACES.sub(" ", node), place))
            elif node is None:  # the end of a block
                yield from [pieces] if pieces else []
                yield from [[]] if place.block in ("tr", "table") else []
                pieces = []
            elif not isinstance(node, Tag) or UNSEEN.fullmatch(node.name):
                continue
            elif node.name == "br":
                pieces.append(("\n", place))
            elif node.name == "img" and _SYMBOL.fullmatch(alt := str(node.get("alt", ""))):
                pieces.append((alt, place))
            elif _is_notation(node) and self._is_phrase(node):
                pieces.append((_spelled(node), self._inside(node, place)))
            else:
                inner = self._inside(node, place)
                if _BLOCK.fullmatch(node.name):
                    yield from [pieces] if pieces else []
                    pieces = []
                    stack.append((None, inner))
                stack += [(child, inner) for child in reversed(node.contents)]
        yield from (pieces, [])

    def _is_phrase(self, tag: Tag) -> bool:
        return id(tag) not in self.holds_blocks and self.elements[id(tag)] <= _LARGEST_FORMULA

    def _inside(self, tag: Tag, place: _Context) -> _Context:
        name, style = tag.name, str(tag.get("style", ""))
        is_block, is_wrapper = bool(_BLOCK.fullmatch(name)), id(tag) in self.wrappers
        is_aside = id(tag) in self.furniture or (name in _ASIDE_TAGS and not is_wrapper)
        is_struck = name in _STRUCK_TAGS or "line-through" in style
        # A formula is drawn for the eye and given again, hidden, in MathML, which is read.
        if tag.get("aria-hidden") == "true" and tag.parent:
            is_struck = is_struck or any(map(_holds_math, tag.parent.contents[:3]))
        if not is_wrapper and is_hidden(tag) and not _holds_math(tag):
            is_struck = True
        if name in ("tr", "table") and len(tag(["td", "th"], recursive=False, limit=2)) > 1:
            place = place._replace(in_cell=not is_wrapper or self.elements[id(tag)] < 10)
        return _Context(
            name if is_block and not (name == "p" and place.block == "li") else place.block,
            place.aside or is_aside or (is_struck and is_block),
            place.struck or (is_struck and not is_block),
            place.linked or is_link(tag),
            place.bold or name in ("b", "strong") or bool(_BOLD_STYLE.search(style)),
            place.in_cell,
            place.verbatim or name == "pre",
        )


def _holds_math(node: object) -> bool:
    children = node.contents[:3] if isinstance(node, Tag) else []
    return any(isinstance(child, Tag) and child.name == "math" for child in children)


def _shift(tag: Tag) -> str:
    styled = _SHIFTING_STYLE.search(str(tag.get("style", "")))
    return styled[1] if styled else tag.name


def _is_notation(tag: Tag) -> bool:
    return tag.name in ("math", "mml:math") or _shift(tag) in _SHIFTS


def _spelled(tag: Tag, in_math: bool = False) -> str:
    """A superscript, subscript or formula as one line of text."""
    name = tag.name.removeprefix("mml:")
    in_math = in_math or name == "math"
    parts = [
        _spelled(child, in_math) if isinstance(child, Tag) else _SPACES.sub(" ", str(child))
        for child in tag.contents
        if (isinstance(child, Tag) and not UNSEEN.fullmatch(child.name))
        or (type(child) is NavigableString and (child.strip() or not in_math))
    ]
    text = formula(name, parts) if in_math else "".join(parts)
    return _SHIFTS[_shift(tag)](text) if _shift(tag) in _SHIFTS else text


def _blocks_of(pieces: list[tuple[str, _Context]]) -> Iterator[Block]:
    """A block, and after it what was struck from it."""
    kept = [(text, place) for text, place in pieces if not place.struck]
    if text := "".join(text for text, _ in kept).strip(
        "\n" if kept and kept[0][1].verbatim else None
    ):
        yield from _block(text, kept)
    for is_struck, group in groupby(pieces, key=lambda piece: piece[1].struck):
        words = "".join(text for text, _ in group).split()
        if is_struck and any(map(str.isalnum, "".join(words))):
            yield Block(" ".join(words), "aside")


def _block(text: str, pieces: list[tuple[str, _Context]]) -> Iterator[Block]:
    place, line = pieces[0][1], " ".join(text.split())
    # A name in the middle of a sentence stays there, whatever its class.
    body = " ".join("".join(piece for piece, at in pieces if not at.aside).split())
    if body and regex.fullmatch(r"h[1-6]", place.block):
        yield Block(body.rstrip("¶ "), "heading", int(place.block[1]))
    elif 2 * len(body) < len(line):
        yield Block("\n".join(text.splitlines()) if place.verbatim else line, "aside")
    elif (place.in_cell or place.block == "dt") and not is_prose(line):
        yield Block(line, "aside")
    else:
        linked = sum(len(piece.strip()) for piece, at in pieces if at.linked) / len(text)
        kind: Kind = "item" if place.block in ("li", "td") else "paragraph"
        is_bold = all(at.bold or not piece.strip() for piece, at in pieces)
        if linked > (0.9 if ENDS_SENTENCE.search(line) else 0.5):
            kind = "aside"
        elif is_bold and kind == "paragraph" and "\n" not in text and may_be_heading(line):
            yield Block(line, "heading", 9)
            return
        yield from text_blocks(text, kind)
