"""The text that a run of LaTeX prints, formulas included."""

from collections.abc import Sequence
from typing import Any

import regex
from pylatexenc.latex2text import LatexNodes2Text
from pylatexenc.latexwalker import (
    LatexCharsNode,
    LatexEnvironmentNode,
    LatexGroupNode,
    LatexMacroNode,
    LatexMathNode,
    LatexSpecialsNode,
)

from extsum_jax.readers.latex import commands
from extsum_jax.readers.notation import formula, subscript, superscript

Node = Any  # of pylatexenc, which has no types

# Noncharacters stand for what can be settled only once the text around it is known.
_CITATION = regex.compile("\ufdd0([^\ufdd0\ufdd1]*)\ufdd1")
_NAMES_A_WORK = regex.compile(r"(?ri)(?:\A|[.!?]|\b(?:in|by|of|see|from|to|and|with|like))\s*\Z")
_SCRIPT = regex.compile(r"([_^])\s*(?:\ufdd2([^\ufdd2\ufdd3_^]*)\ufdd3|([^\ufdd2\ufdd3_^]))")
_GROUP = regex.compile(r"(?<![_^]\s*)\ufdd2([^\ufdd2\ufdd3_^]*)\ufdd3")
_STRAY_ACCENT = regex.compile(r"(?<=[\ufdd2\ufdd3])\p{M}+")
_UNDERSCORE, _CARET = "\ufdd4", "\ufdd5"
_DEEPEST_SCRIPT = 12
_STANDS_FOR_WORD = regex.compile(r"\{\}|\\ |[,.;:')]")
_UNKNOWN = regex.compile(r"\\[A-Za-z]+(?:\(.{0,200}\))?")
_WORDS = {"\\": " ", "newline": " ", "par": " ", "and": " ", "LaTeX": "LaTeX", "TeX": "TeX"}
_WORDS |= {"textless": "<", "textgreater": ">"}


class Printer(LatexNodes2Text):
    """pylatexenc gives symbols and accents. It would flatten scripts and fractions, though."""

    def __init__(self) -> None:
        super().__init__(commands.SYMBOLS, strict_latex_spaces=True)
        self.notes: list[str] = []  # footnotes and the like, met since the last were taken
        self._in_formula = False

    def line(self, nodes: Sequence[Node]) -> str:
        """The text on one line. A citation stays only where the sentence needs it."""
        text = self.nodelist_to_text(nodes)

        def cite(match: regex.Match[str]) -> str:
            is_needed = _NAMES_A_WORK.search(text, 0, match.start())
            return f"[{match[1]}]" if is_needed else "\ufdd0"

        text = " ".join(_CITATION.sub(cite, text).split())
        return (
            regex.sub(r" ?\ufdd0|[\ufdd1-\ufdd3]", "", text)
            .replace(_UNDERSCORE, "_")
            .replace(_CARET, "^")
        )

    def nodelist_to_text(self, nodelist: Sequence[Node]) -> str:
        texts = [""]
        for node in nodelist or ():
            text = self.node_to_text(node)
            if text.startswith("\ufdd2") and _UNKNOWN.fullmatch(texts[-1]):
                texts[-1] += f"({text})"  # the argument of a command that is kept by name
            else:
                texts.append(text)
        return "".join(texts)

    def node_to_text(self, node: Node, prev_node_hint: Node = None, textcol: int = 0) -> str:
        if isinstance(node, LatexCharsNode):
            return str(node.chars)
        if isinstance(node, LatexGroupNode):
            text = self.nodelist_to_text(node.nodelist)
            return f"\ufdd2{text}\ufdd3" if self._in_formula else text
        if isinstance(node, LatexMacroNode):
            return self._macro(node)
        if isinstance(node, LatexMathNode) or is_environment(node, commands.FORMULAS):
            text = self._formula(node.nodelist)
            return text if getattr(node, "displaytype", "") == "inline" else f" {text} "
        if isinstance(node, LatexEnvironmentNode):
            return f" {self.nodelist_to_text(node.nodelist)} "
        if isinstance(node, LatexSpecialsNode) and node.specials_chars == "&":
            return " " if self._in_formula else " | "
        return str(super().node_to_text(node))

    def _formula(self, nodes: Sequence[Node]) -> str:
        outer, self._in_formula = self._in_formula, True
        text = self.nodelist_to_text(nodes)
        self._in_formula = outer
        for _ in range(_DEEPEST_SCRIPT):  # from the inside out
            text = _SCRIPT.sub(_script, _GROUP.sub(r"\1", text))
        return regex.sub("[\ufdd2\ufdd3]", "", text).strip()

    def _macro(self, node: Node) -> str:
        name, arguments = node.macroname, arguments_of(node)
        last = arguments[-1:]
        if name in commands.SILENT or name in commands.TITLES:
            return ""
        if name in commands.NOTES:
            self.notes.append(self.line(arguments))
            return ""
        if name in commands.CITATIONS or name in commands.REFERENCES:
            key = _verbatim(last).replace("_", _UNDERSCORE)
            return f"\ufdd0{key}\ufdd1" if name in commands.CITATIONS else f"[{key}]"
        if name in commands.FRACTIONS:
            return formula("mfrac", [self._formula([each]) for each in arguments])
        if name in ("textsuperscript", "textsubscript"):
            return (superscript if "super" in name else subscript)(self.nodelist_to_text(last))
        if name in ("SI", "qty", "si", "unit"):
            return " ".join(self._formula([each]) for each in arguments[-2:])
        if name in ("SIrange", "qtyrange", "numrange"):
            texts = [self._formula([each]) for each in arguments if each.latex_verbatim()[0] != "["]
            return " ".join(["–".join(texts[:2]), *texts[2:]])
        if name == "ang":
            return f"{self._formula(last)}°"
        if name == "replaced":
            self.notes.append(self.line(last))
            return self.nodelist_to_text(arguments[-2:-1])
        if name in commands.UNITS and self._in_formula:
            return commands.UNITS[name]
        if name in commands.WRAPPERS or name == "ensuremath":
            return self._formula(last) if name == "ensuremath" else self.nodelist_to_text(last)
        if name == "url":
            return regex.sub(r"\\([%$_#&])", r"\1", _verbatim(last))
        if name == "verb":
            return str(getattr(node.nodeargd, "verbatim_text", ""))
        if name == "_":
            return _UNDERSCORE
        if name in _WORDS:
            is_row_end = name == "\\" and self._in_formula
            return "; " if is_row_end else f"{_WORDS[name]}{node.macro_post_space}"
        return self._symbol(node)

    def _symbol(self, node: Node) -> str:
        """An unknown command is kept by name where it seems to stand for something."""
        space = node.macro_post_space if self._in_formula else ""
        if commands.SYMBOLS.get_macro_spec(node.macroname) is not None:
            return _STRAY_ACCENT.sub("", f"{self.macro_node_to_text(node)}{space}")
        is_word = not arguments_of(node) and _STANDS_FOR_WORD.match(
            node.parsing_state.s, node.pos + node.len
        )
        name = f"\\{node.macroname}" if self._in_formula or is_word else ""
        return f"{name}{node.macro_post_space}" + self.nodelist_to_text(arguments_of(node))


def is_environment(node: Node, names: regex.Pattern[str]) -> bool:
    is_one = isinstance(node, LatexEnvironmentNode)
    return is_one and bool(names.fullmatch(node.environmentname.rstrip("*")))


def arguments_of(node: Node) -> list[Node]:
    given = node.nodeargd.argnlist if node.nodeargd else []
    return [each for each in given if each is not None and getattr(each, "chars", "") != "*"]


def _verbatim(nodes: Sequence[Node]) -> str:
    return "".join(node.latex_verbatim() for node in nodes).strip("{}")


def _script(match: regex.Match[str]) -> str:
    text = match[2] or match[3] or ""
    if match[1] == "^" and text.strip() in ("∘", "′"):
        return "°" if "∘" in text else "′"
    spelled = superscript(text) if match[1] == "^" else subscript(text)
    return spelled.replace("_", _UNDERSCORE).replace("^", _CARET)
