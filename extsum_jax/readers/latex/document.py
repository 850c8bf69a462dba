"""A LaTeX source becomes a Document, with its sections and without its floats."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import regex
from pylatexenc.latexwalker import (
    LatexCharsNode,
    LatexEnvironmentNode,
    LatexGroupNode,
    LatexToken,
    LatexWalker,
    LatexWalkerError,
)

from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.readers.blocks import Block, Kind
from extsum_jax.readers.body import body_document
from extsum_jax.readers.latex import commands
from extsum_jax.readers.latex.inline import Node, Printer, arguments_of, is_environment
from extsum_jax.readers.latex.macros import expand
from extsum_jax.readers.prose import table_row

_BLANK_LINE = regex.compile(r"\n\h*+\n")
_PLAIN = regex.compile(r"[\w,.;:()]+(?:(?: +|\n)[\w,.;:()]+)*+")
_LONG_GAP = regex.compile(r"\s{200,}")  # pylatexenc reads one in quadratic time
_CODE = regex.compile(
    r"(?s)\\begin\{(verbatim\*?|Verbatim|lstlisting|minted)\}(.*?)(?:\\end\{\1\}|\Z)"
)
_ADDRESS = regex.compile(r"\\(?:url|href)\{[^{}\n]{0,2000}\}")
_BRACE = regex.compile(
    r"\\verb\*?(\W)[^\n]{0,200}?\1|(?P<command>\\[A-Za-z]++)?(?P<open>\{)|\\.|\}"
)
_DOCUMENT_EDGE = regex.compile(
    r"(?:\\begin\{verbatim\}(?s:.*?)\\end\{verbatim\}|\\verb\S{1,2}\\)(*SKIP)(*FAIL)"
    r"|\\(?:begin|end)\{document\}"
)
_LENGTH = regex.compile(
    r"\\(?:[hv]skip|kern|looseness|\w{1,20}(?:sep|skip|indent|penalty)) ?=? ?-?[\d.]+(?:\w\w\b)?"
)
_FRONT_MATTER = regex.compile(r"\\(?:title|abstract)\s*[\[{]|\\begin\{abstract\}")


def latex_document(id: str, text: str, folder: Path | None) -> Document:
    """The source is the text as it would be printed, so comments are not in it."""
    source = _CODE.sub(r"\\begin{verbatim}\2\\end{verbatim}", expand(id, text, folder))
    source = _ADDRESS.sub(lambda address: regex.sub(r"[%$]", r"\\\g<0>", address[0]), source)
    source = _LONG_GAP.sub(lambda gap: "\n\n" if gap[0].count("\n") > 1 else " ", source)
    parts = _DOCUMENT_EDGE.split(source, maxsplit=2)
    preamble, body = parts[:2] if len(parts) > 1 else ("", source)
    _require_closed_arguments(id, body)
    reader = _Reader()
    try:
        blocks = list(reader.blocks(_front_matter(preamble)))
        blocks += reader.blocks(_Walker(_LENGTH.sub(" ", body)).get_latex_nodes()[0])
    except (RecursionError, KeyError, LatexWalkerError) as error:
        raise InputError(
            f"{id}: not readable as LaTeX; a brace may be left open, or an argument missing. "
            "Mend it, or give the compiled PDF."
        ) from error
    return body_document(id, _with_main_text(blocks), title=reader.title)


def _require_closed_arguments(id: str, body: str) -> None:
    """An open footnote or label would swallow the rest of the document."""
    opened = []
    for match in _BRACE.finditer(_CODE.sub("", body)):
        if match["open"]:
            opened.append(match["command"])
        elif match[0] == "}" and opened:
            opened.pop()
    if command := next(filter(None, opened), None):
        raise InputError(f"{id}: no }} closes an argument of {command[:40]}. Add it.")


class _Walker(LatexWalker):
    """Takes a run of plain words as one token, where pylatexenc makes one of each letter."""

    def __init__(self, source: str) -> None:
        super().__init__(source, commands.parsing_context())

    def get_token(self, pos: int, *arguments: Any, **options: Any) -> LatexToken:
        token = super().get_token(pos, *arguments, **options)
        is_argument = options.get("environments") is False  # as each digit of \frac12 is
        if token.tok == "char" and not is_argument and (run := _PLAIN.match(self.s, token.pos)):
            token.arg, token.len = run[0], len(run[0])
        return token


def _front_matter(preamble: str) -> list[Node]:
    """Of all that a preamble holds, only these are printed."""
    walker, nodes, end = _Walker(preamble), [], 0
    while found := _FRONT_MATTER.search(preamble, end):
        read, start, length = walker.get_latex_nodes(found.start(), read_max_nodes=1)
        nodes += read
        end = max(start + length, found.end())
    return nodes


def _with_main_text(blocks: list[Block]) -> Iterator[Block]:
    """An empty heading ends the abstract. It needs a name if no heading follows."""
    has_ended = False
    for block in blocks:
        if block.kind == "heading":
            has_ended = not block.text
        elif has_ended and block.text and block.kind != "aside":
            has_ended = False
            yield Block("Main text", "heading", commands.HEADINGS.index("section"))
        yield block


class _Reader:
    def __init__(self) -> None:
        self.printer = Printer()
        self.title: str | None = None

    def blocks(self, nodes: Sequence[Node], kind: Kind = "paragraph") -> Iterator[Block]:
        run: list[Node] = []
        floats: list[Block] = []  # they follow the paragraph that they interrupt
        for node in _flattened(nodes):
            if is_environment(node, commands.TABLES):
                floats += self._rows(node.nodelist)
            elif is_environment(node, commands.FLOATS):
                floats += self.blocks(node.nodelist, "aside")
            elif (following := self._break(node, kind)) is None:
                run.append(node)
            else:
                yield from self._paragraph(run, kind) + floats
                yield from following
                run, floats = (arguments_of(node) if _name(node) == "item" else []), []
                run += [LatexCharsNode(chars=" ")]
        yield from self._paragraph(run, kind) + floats

    def _rows(self, nodes: Sequence[Node]) -> list[Block]:
        rows = (list(row) for is_end, row in groupby(nodes, _ends_row) if not is_end)
        lines = [self.printer.line(row) for row in rows]
        return [block for line in lines for block in table_row(regex.split(r"(?<!\S)\| ", line))]

    def _paragraph(self, nodes: Sequence[Node], kind: Kind) -> list[Block]:
        text = self.printer.line(nodes)
        notes, self.printer.notes = self.printer.notes, []
        return [Block(text, kind), *(Block(note, "aside") for note in notes)]

    def _break(self, node: Node, kind: Kind) -> list[Block] | None:
        """The blocks of a node that ends the paragraph before it, or None for any other."""
        name = _name(node)
        if node is None or name in ("par", "item", "bibitem"):
            return []
        if name == "abstract":
            inner = node.nodelist if isinstance(node, LatexEnvironmentNode) else arguments_of(node)
            level = commands.HEADINGS.index("section")
            return [Block("Abstract", "heading", level), *self.blocks(inner), Block("", "heading")]
        if name in commands.HEADINGS or name in commands.TITLES:
            heading, *notes = self._paragraph(arguments_of(node)[-1:], "aside")
            if name in commands.HEADINGS:
                heading = Block(heading.text.rstrip(".:"), "heading", commands.HEADINGS.index(name))
            else:
                self.title = self.title or heading.text
            return [heading, *notes]
        if not isinstance(node, LatexEnvironmentNode) or is_environment(node, commands.FORMULAS):
            return None
        if name == "verbatim":
            return [Block(getattr(node.nodeargd, "verbatim_text", "").strip("\n"), "aside")]
        is_list = name in commands.LISTS and kind != "aside"
        return list(self.blocks(node.nodelist, "item" if is_list else kind))


def _flattened(nodes: Sequence[Node]) -> Iterator[Node]:
    """The nodes without the groups that only change a font, and with None for a blank line."""
    for before, node in pairwise([None, *(nodes or ())]):
        if isinstance(node, LatexGroupNode):
            if isinstance(before, LatexGroupNode):  # an unknown command's {3}{5} is not 35
                yield LatexCharsNode(chars=" ")
            yield from _flattened(node.nodelist)
        elif isinstance(node, LatexCharsNode):
            for index, text in enumerate(_BLANK_LINE.split(node.chars)):
                yield from [None] * (index > 0) + [LatexCharsNode(chars=text)]
        elif node is not None:
            yield node


def _ends_row(node: Node) -> bool:
    return _name(node) in ("\\", "tabularnewline")


def _name(node: Node) -> str:
    return getattr(node, "macroname", None) or getattr(node, "environmentname", "")
