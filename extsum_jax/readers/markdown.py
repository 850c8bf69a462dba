"""Markdown, which markdown-it-py turns into HTML."""

from collections.abc import Iterator
from html import escape
from itertools import chain

import regex
from markdown_it import MarkdownIt
from markdown_it.ruler import RuleOptionsType
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.rules_inline import StateInline

from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.readers.blocks import Block
from extsum_jax.readers.body import body_document
from extsum_jax.readers.html import html_blocks
from extsum_jax.readers.limits import MAX_HTML_TAGS, check_size
from extsum_jax.readers.prose import is_prose

_DEEPEST = 100  # the parser drops whatever follows; a level of a list counts twice
_FRONT_MATTER = regex.compile(
    r"(---|\+\+\+) *\n((?:#.*\n)*[\w-]+ ?[:=].*\n(?:(?:[\w-]+ ?[:=]|[\s#\[\]-]).*\n|\n){0,500}?)"
    r"(?:\1|\.\.\.) *(?:\n|\Z)"
)
_TITLE = regex.compile(r"""(?m)^title ?[:=] *(["']?)([^\s|>].*?)\1 *$""")
_NOTE_MARK = regex.compile(r"\[\^([^\]\s]{1,50})\]")
# Formulas stop at the next dollar sign, so an unclosed one costs little.
_MATH = regex.compile(r"\$\$[^$]++\$\$|(?<!\d)\$(?!\s)[^$]++(?<![\s\\])\$(?!\d)")
_FORMULA_OR_FOOTNOTE = regex.compile(
    r"\$\$(?:[^$\n]|\n(?! *\n))++\$\$(?: *\(\w+\))? *(?=\n|\Z)|\[\^[^\]\s]{1,50}\]:.*(?:\n  +\S.*)*"
)
_TAG = regex.compile(
    r"<!--(?:(?!<!--).)*?-->|<(/?)([A-Za-z][\w:-]*+)(?:\s[^<>]*+|/)?>", regex.DOTALL
)
_OPENING = regex.compile(r"<(!--|/?[A-Za-z][\w:-]*+)")
_EMPTY_ELEMENTS = {"br", "img", "hr", "wbr", "input", "source", "col"}
_ELEMENTS = regex.compile(
    r"[abipqsu]|abbr|big|cite|code|del|em|font|ins|kbd|mark|small|span|strike|strong|su[bp]|tt|var"
    r"|div|h[1-6]|li|[uod]l|d[dt]|pre|blockquote|center|details|summary|fig(ure|caption)|picture"
    r"|table|t([rdh]|head|body|foot)|caption|ruby|r[tp]|script|style|svg|video|iframe|section|math"
    r"|m([inos]|row|su[bp]|subsup|frac|sqrt|text)"
)
_LONGEST_ELEMENT = 5_000  # characters


def markdown_document(id: str, text: str) -> Document:
    """The source is the text without its markup."""
    check_size(id, len(text))
    text = regex.sub(r"\r\n?", "\n", text)
    front = _FRONT_MATTER.match(text)
    blocks = list(markdown_blocks(id, text[front.end() :] if front else text))
    named = _TITLE.search(front[2]) if front else None
    top = [block.text for block in blocks if block.kind == "heading" and block.level == 1]
    title = named[2] if named else top[0] if len(top) == 1 else None
    above = [Block(front[2].strip(), "aside")] if front else []
    return body_document(id, chain(above, blocks), title=title)


def markdown_blocks(id: str, text: str) -> Iterator[Block]:
    """The blocks of Markdown that has no front matter."""
    tokens = _PARSER.parse(text)
    if any(token.level >= _DEEPEST - 1 for token in tokens):
        raise InputError(f"{id}: lists or quotations are nested too deeply. Indent them less.")
    for token in tokens:
        # Admonitions and pasted quotations are indented as code is.
        if token.type == "code_block" and is_prose(token.content.strip()):
            paragraphs = map(_PARSER.renderInline, token.content.strip().split("\n\n"))
            token.type, token.content = "html_block", f"<p>{'</p><p>'.join(paragraphs)}</p>"
    markup = _PARSER.renderer.render(tokens, _PARSER.options, {})
    check_size(id, markup.count("<"), MAX_HTML_TAGS, "tags")
    return html_blocks(markup)


def _formula_or_footnote(state: StateBlock, line: int, last_line: int, silent: bool) -> bool:
    found = _FORMULA_OR_FOOTNOTE.match(state.src, state.bMarks[line] + state.tShift[line])
    if not found or line + found[0].count("\n") >= last_line:
        return False
    if not silent:
        text = _NOTE_MARK.sub(r"[\1]", found[0].strip("$ "))
        state.push("html_block", "", 0).content = f"<aside>{escape(text)}</aside>"
        state.line = line + found[0].count("\n") + 1
    return True


def _html_block(state: StateBlock, line: int, last_line: int, silent: bool) -> bool:
    """CommonMark lets an unknown tag vanish, and an unclosed comment or script hide the rest."""
    start = state.bMarks[line] + state.tShift[line]
    if not (opening := _OPENING.match(state.src, start)):
        return False
    name = opening[1].lower()
    if name in ("!--", "script", "style", "pre"):
        if name not in state.env:
            state.env[name] = state.src.rfind("-->" if name == "!--" else f"</{name}")
        is_markup = state.env[name] > start
    else:
        is_markup = name in _EMPTY_ELEMENTS or _ELEMENTS.fullmatch(name.lstrip("/"))
    return bool(is_markup) and html_block(state, line, last_line, silent)


def _inline_markup(state: StateInline, silent: bool) -> bool:
    """Formulas and footnote marks stay as written, and so does the "<String>" of a list."""
    if len(state.pending) > _LONGEST_ELEMENT and not silent:
        state.pushPending()  # the parser copies it for each word that it adds
    pattern = {"$": _MATH, "[": _NOTE_MARK, "<": _TAG}.get(state.src[state.pos])
    found = pattern and pattern.match(state.src, state.pos, state.posMax)
    if not found or (pattern is _TAG and not _is_markup(found)):
        return False
    if not silent:
        text = f"[{found[1]}]" if pattern is _NOTE_MARK else " ".join(found[0].split())
        state.push("html_inline" if pattern is _TAG else "text", "", 0).content = text
    state.pos = found.end()
    return True


def _is_markup(tag: regex.Match[str]) -> bool:
    """Whether the tag is HTML's and has its other half nearby."""
    text, start, name = tag.string, tag.start(), tag[2]
    if not name or name.lower() in _EMPTY_ELEMENTS:
        return True
    if not _ELEMENTS.fullmatch(name.lower()):
        return False
    if tag[1]:
        return text.rfind(f"<{name}", max(0, start - _LONGEST_ELEMENT), start) >= 0
    return "=" in tag[0] or text.find(f"</{name}>", start, start + _LONGEST_ELEMENT) >= 0


_PARSER = MarkdownIt("commonmark", {"breaks": True, "maxNesting": _DEEPEST})
_PARSER.enable(["table", "strikethrough"]).disable("html_inline")
_INTERRUPTS: RuleOptionsType = {"alt": ["paragraph", "reference", "blockquote"]}
_PARSER.block.ruler.at("html_block", _html_block, _INTERRUPTS)
_PARSER.block.ruler.before("reference", "aside", _formula_or_footnote, _INTERRUPTS)
_PARSER.inline.ruler.before("text", "markup", _inline_markup)
