"""Tells a document's body from its title block, captions, notes and references."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import islice, takewhile

import regex

from extsum_jax.document import Document
from extsum_jax.readers.apparatus import abstract_index, apparatus, is_citation, is_usual_title
from extsum_jax.readers.blocks import Block, assemble
from extsum_jax.readers.hyphens import ready_for, vocabulary_of
from extsum_jax.readers.limits import check_size
from extsum_jax.readers.lines import ENDS_SENTENCE, ITEM_NUMBER, SPEAKER
from extsum_jax.readers.prose import is_paragraph_of_prose, warn_of_prose_set_aside
from extsum_jax.readers.sections import numbering_depth

_ADDRESS = regex.compile(r"https?://|\w@\w+\.\w")
_ENDS_PROSE = regex.compile(r"(?r)(?:(?: \p{Ll}+){3}[.!?]|。)(?: |\Z)")
CAPTION = regex.compile(
    r"(?:Fig(?:ure|\.)?|FIG(?:URE|\.)?|Table|TABLE|Algorithm|Listing|Abbildung|Tabelle|图|表)"
    r" ?(?:[A-Z]\.?)?(?:\d+(?:[.-]\d+)*+|[IVX]+\b)(?: ?[:.：|–—]| \p{Lu}|$)"
)
_NOTE = regex.compile(
    r"""[∗†‡⋆©] | [§¶](?!§?\ ?\d) | \*\ ?(?:Equal|Correspond|These|Work)  # footnotes
    | (?i:key\ ?words|index\ terms)\ ?[:.—–]
    | Copyright\ (?:©|\(?c\b|\d{4}) | Permission\ to\ make\ digital
    | \d+(?:st|nd|rd|th)\ Conference\ on | Preprint\. | arXiv:\d
    | \[\d+\]\ (?:\p{Lu}\.\ |\p{Lu}\w+,\ \p{Lu}\.)  # a reference with no heading above it
    | \d\d?\ ?https?:// | https?://\S+$ | [^\s@]+@\S+$
    | .{0,200}?(?:\.\ ?){5}\d+$  # a table of contents
    """,
    regex.VERBOSE,
)
_FOOTNOTE = regex.compile(r"(?:\d\d? |[¹²³⁴-⁹]⁰? ?)\p{Lu}\p{Ll}*\b.{0,400}")
_STEP = regex.compile(r"\d\d? ?: |(?:Require|Ensure|Input|Output) ?:")
_RUN_IN_ABSTRACT = regex.compile(r"(Abstract|ABSTRACT) ?[.:—–-]+ ?(?=\w)")
_SMALL_START = regex.compile(r"\p{Ll}+,? \p{Ll}")
_WORD = regex.compile(r"(?<!\S)\p{L}[\p{L}\p{M}'’-]+|\p{Lo}")
_LONGEST_ABSTRACT = 700  # words
_LONGEST_BYLINE = 15  # blocks
_LONGEST_INTERRUPTION = 40  # blocks
_LONGEST_PARAGRAPH = 10_000  # characters; a transcript would otherwise become one


def body_document(
    id: str, blocks: Iterable[Block], typeset: bool = False, title: str | None = None
) -> Document:
    """The blocks as a Document in which only the body's sentences are candidates.

    Typeset pages, and papers converted from them, are strewn with bits of figures and formulas.
    """
    return checked_body(*assembled_body(id, blocks, typeset, title))


def checked_body(document: Document, blocks: list[Block]) -> Document:
    """The document, after a warning if much of its prose was set aside."""
    asides = (b.text for b in blocks if b.kind == "aside" and not is_citation(b.text))
    warn_of_prose_set_aside(document.id, document.texts, asides)
    return document


def assembled_body(
    id: str, blocks: Iterable[Block], typeset: bool, title: str | None
) -> tuple[Document, list[Block]]:
    """The Document, and the blocks in the order in which its source has them."""
    given = [_nested(block) for block in _with_plain_headings(_within_limit(id, blocks))]
    abstract = abstract_index(given)
    set_aside = apparatus(given)
    marked = [replace(b, kind="aside") if i in set_aside else b for i, b in enumerate(given)]
    if abstract is None:
        start = _first_prose_index(marked)
        marked[:start] = _byline(marked[:start])
    elif _swallows_the_paper(marked[abstract:]):
        deepest = max(block.level for block in marked)
        marked[abstract] = replace(marked[abstract], level=deepest)
    is_fragment = _is_debris if typeset or abstract is not None else _is_label
    marked = _rejoined(list(_without_floats(marked, abstract is not None)), is_fragment)
    if _is_mostly_prose(marked):
        marked = [_aside(block) if is_fragment(block) else block for block in marked]
    document = assemble(id, marked, title)
    if not document.sentences:
        # With no body at all, what looked like apparatus is what the user wants summarized.
        marked, document = given, assemble(id, given, title)
    return document, marked


def _within_limit(id: str, blocks: Iterable[Block]) -> list[Block]:
    kept, characters = [], 0
    for block in blocks:
        check_size(id, characters := characters + len(block.text))
        if block.text.strip():
            kept.append(block)
    return kept


def _aside(block: Block) -> Block:
    return block if block.kind == "heading" else replace(block, kind="aside")


def _with_plain_headings(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        if block.kind == "heading" and is_paragraph_of_prose(block):  # only set large
            yield replace(block, kind="paragraph")
        elif block.kind != "paragraph" or block.speaker:
            yield block
        elif label := _RUN_IN_ABSTRACT.match(block.text):
            yield replace(block, text=label[1], kind="heading", level=block.level or 9)
            yield replace(block, text=block.text[label.end() :])
        elif block.text[0].isalnum() and block.text[-1].isalnum() and is_usual_title(block.text):
            yield replace(block, kind="heading", level=block.level or 9)
        else:
            yield block


def _nested(block: Block) -> Block:
    """Converters often give all headings one level; the numbering still shows their depth."""
    if block.kind != "heading":
        return block
    return replace(block, level=10 * block.level + numbering_depth(block.text))


def _without_floats(blocks: list[Block], of_paper: bool) -> Iterator[Block]:
    in_algorithm = False
    for block in blocks:
        if block.text.startswith("Algorithm ") and CAPTION.match(block.text):
            in_algorithm = True
        elif block.kind in ("heading", "paragraph") and not _STEP.match(block.text):
            in_algorithm = False
        is_float = in_algorithm or CAPTION.match(block.text) or _NOTE.match(block.text)
        is_footnote = of_paper and block.kind == "paragraph" and _FOOTNOTE.fullmatch(block.text)
        yield replace(block, kind="aside") if is_float or is_footnote else block


def _swallows_the_paper(blocks: list[Block]) -> bool:
    """Whether "Abstract", the first block, is set larger than the headings that follow it."""
    below = takewhile(lambda b: b.kind != "heading" or b.level > blocks[0].level, blocks[1:])
    inside = [block for block in below if block.kind != "aside"]
    words = sum(len(block.text.split()) for block in inside)
    is_all = len(inside) == sum(block.kind != "aside" for block in blocks[1:])
    return is_all or words > _LONGEST_ABSTRACT


def _byline(blocks: list[Block]) -> list[Block]:
    """Authors and their addresses are set large, like headings, but are none."""
    title = next((block for block in blocks if block.kind == "heading"), None)
    authors = {b.level for b in blocks if b.kind == "heading" and _ADDRESS.search(b.text)}
    return [
        replace(block, kind="aside")
        if block is not title and block.level in authors
        else _aside(block)
        for block in blocks
    ]


def _first_prose_index(blocks: list[Block]) -> int:
    """Past the few short lines, such as a byline and a date, that may stand above the prose."""
    shown = ((index, block) for index, block in enumerate(blocks) if block.kind != "aside")
    for index, block in islice(shown, _LONGEST_BYLINE):
        if block.kind == "item" or (block.kind == "paragraph" and SPEAKER.match(block.text)):
            break
        if block.kind == "paragraph" and (_is_punctuated(block.text) or _is_lead_in(block.text)):
            return index if _is_mostly_prose(blocks) else 0
    return 0


def _is_punctuated(text: str) -> bool:
    return bool(ENDS_SENTENCE.search(text) or _ENDS_PROSE.search(text))


def _is_lead_in(text: str) -> bool:
    """An opening with no full stop; names and addresses have no such run of small letters."""
    return bool(regex.search(r"(?: \p{Ll}+){4}|\p{Lo}{12}", text))


def _is_mostly_prose(blocks: list[Block]) -> bool:
    """False for slides, notes and transcripts, whose fragments are their content."""
    texts = [block.text for block in blocks if block.kind in ("paragraph", "item")]
    return 3 * sum(map(len, filter(_is_punctuated, texts))) > 2 * sum(map(len, texts))


def _is_label(block: Block) -> bool:
    """Such as "Example:" or "Read more", alone on a line."""
    return (
        block.kind == "paragraph"
        and len(block.text) < 30
        and len(_WORD.findall(block.text)) <= 3
        and not (ENDS_SENTENCE.search(block.text) or SPEAKER.match(block.text.rstrip(":")))
    )


def _is_debris(block: Block) -> bool:
    words = len(_WORD.findall(block.text))
    if ENDS_SENTENCE.search(block.text):
        return words == 0
    return words < (3 if block.kind == "item" else 7) or 3 * words < len(block.text.split())


def _rejoined(blocks: list[Block], is_fragment: Callable[[Block], bool]) -> list[Block]:
    """Mends sentences that a page break, figure or formula cut in two; the aside follows them."""
    mended: list[Block] = []
    unfinished = None
    vocabulary = cache(lambda: vocabulary_of("\n".join(block.text for block in blocks)))
    for block in blocks:
        if (
            unfinished is not None
            and len(mended) - unfinished <= _LONGEST_INTERRUPTION
            and _resumes(block, *mended[unfinished:])
            and len(mended[unfinished].text) < _LONGEST_PARAGRAPH
        ):
            mended[unfinished] = _joined(mended[unfinished], block, vocabulary)
        else:
            mended.append(block)
            if block.kind == "aside" or (block.pages and block.kind == "heading"):
                continue  # a masthead passes for a heading
            if block.kind == "paragraph" and is_fragment(block):
                continue
            unfinished = len(mended) - 1
        if block.kind != "paragraph" or ENDS_SENTENCE.search(block.text) or len(block.text) < 60:
            unfinished = None
    return mended


def _resumes(block: Block, first: Block, *between: Block) -> bool:
    """Whether the block reads as the rest of `first`'s sentence, and not as a bit of a formula."""
    is_text = block.text.endswith(".") or len(block.text.split(maxsplit=3)) > 3
    is_new = ITEM_NUMBER.match(block.text) or SPEAKER.match(block.text) or block.speaker
    if block.kind != "paragraph" or is_new or not is_text:
        return False
    # A capital may be a name's, where the page itself interrupts the text.
    is_interrupted = bool(first.pages and block.pages) and (
        first.pages[-1][1] < block.pages[0][1]
        or any(CAPTION.match(other.text) or _FOOTNOTE.match(other.text) for other in between)
    )
    is_open = first.text[-1].islower() or first.text[-1] in ",-"
    if any(other.kind == "heading" for other in between):
        return is_interrupted and is_open and bool(_SMALL_START.match(block.text))
    return block.text[0].islower() or (is_interrupted and is_open and _is_punctuated(block.text))


def _joined(first: Block, second: Block, vocabulary: Callable[[], Counter[str]]) -> Block:
    is_broken = first.text.endswith("-")
    head = ready_for(first.text, second.text, vocabulary()) if is_broken else first.text + " "
    pages = tuple((len(head) + start, page) for start, page in second.pages)
    lines = first.lines + second.lines
    return replace(first, text=head + second.text, pages=first.pages + pages, lines=lines)
