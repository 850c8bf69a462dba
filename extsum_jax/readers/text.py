"""A plain string becomes a Document."""

import regex

from extsum_jax.document import Document, Heading, Sentence, single_spaced
from extsum_jax.readers.apparatus import apparatus, is_citation, is_usual_title
from extsum_jax.readers.blocks import Block
from extsum_jax.readers.language import language_of
from extsum_jax.readers.limits import check_size
from extsum_jax.readers.lines import ENDS_SENTENCE, Span, paragraphs, unwrap
from extsum_jax.readers.prose import warn_of_prose_set_aside
from extsum_jax.readers.sections import SECTION_NUMBER, numbering_depth
from extsum_jax.readers.sentences import split_run

_UNDERLINE = regex.compile(r"([=~*^-])\1{2,}")
_HASHES = regex.compile(r"(#{1,6}) +")
_PROSE = regex.compile(r"[\p{Sentence_Terminal}:—]|--")
_LONGEST_HEADING = 12  # words


def text_document(id: str, text: str) -> Document:
    """The source is `text` itself, so offsets point into the caller's string."""
    check_size(id, len(text))
    parts, language = _parts(text), language_of(text)
    set_aside = _apparatus(text, parts)
    headings: list[Heading] = []
    sentences: list[Sentence] = []
    for index, part in enumerate(parts):
        if isinstance(part, Heading):
            headings.append(part)
        elif index not in set_aside:
            section = headings[-1].title if headings else None
            spans = split_run(text, *part, language)
            sentences += [Sentence(text[a:b], a, b, section) for a, b in spans]
    asides = (aside for aside in set_aside.values() if not is_citation(aside))
    warn_of_prose_set_aside(id, (sentence.text for sentence in sentences), asides)
    return Document(id, text, tuple(sentences), headings=tuple(headings))


def _apparatus(text: str, parts: list[Heading | Span]) -> dict[int, str]:
    """The text of each part that is front or back matter, by its index."""
    if not any(isinstance(part, Heading) for part in parts):
        return {}
    blocks = [
        Block(part.title, "heading")
        if isinstance(part, Heading)
        else Block(single_spaced(text[slice(*part)]))
        for part in parts
    ]
    return {index: blocks[index].text for index in apparatus(blocks)}


def _parts(text: str) -> list[Heading | Span]:
    """The headings, and the runs of text between them."""
    parts: list[Heading | Span] = []
    below: Span | None = None
    # Backwards, because what follows a line decides whether it is a heading.
    for lines in reversed(list(paragraphs(text))):
        if len(lines) > 1 and _UNDERLINE.fullmatch(text, *lines[1]) and _is_short(text, lines[0]):
            level = 1 if text[lines[1][0]] in "=*" else 2
            parts += reversed(unwrap(text, lines[2:]) if lines[2:] else [])
            parts.append(Heading(text[slice(*lines[0])], level, *lines[0]))
            below = lines[-1]
            continue
        runs = unwrap(text, lines)
        for run in reversed(runs):
            above_heading = bool(parts) and isinstance(parts[-1], Heading)
            heading = below and _heading(text, run, below, len(runs) == 1, above_heading)
            parts.append(heading or run)
            below = run
    return _without_lone_number(text, parts[::-1])


def _without_lone_number(text: str, parts: list[Heading | Span]) -> list[Heading | Span]:
    """With no other heading, "12 Ships sank that winter" is more likely a sentence."""
    headings = [part for part in parts if isinstance(part, Heading)]
    if len(headings) == 1 and text[headings[0].start].isdigit():
        lone = headings[0]
        if not is_usual_title(lone.title):
            parts[parts.index(lone)] = (lone.start, lone.end)
    return parts


def _heading(
    text: str, run: Span, below: Span, stands_alone: bool, above_heading: bool
) -> Heading | None:
    """Only what cannot be a sentence, a list item or a turn of a dialogue."""
    if not _is_short(text, run):
        return None
    line = " ".join(text[slice(*run)].split())
    if hashes := _HASHES.match(line):
        return None if line[-1] == "." else Heading(line[hashes.end() :], len(hashes[1]), *run)
    if not (above_heading or _PROSE.search(text, *below)):
        return None
    number = SECTION_NUMBER.match(line)
    if is_usual_title(line):
        is_title = line.isupper() or not ENDS_SENTENCE.search(line)
    elif number and stands_alone:
        is_item = line[0].isdigit() and number[0].rstrip()[-1] in ".)" and not numbering_depth(line)
        is_title = line.isupper() or not (
            ENDS_SENTENCE.search(line)
            or not line[number.end()].isupper()
            or (is_item and SECTION_NUMBER.match(text, *below) and not above_heading)
        )
    else:
        is_title = False
    return Heading(line.rstrip(":"), 2 + numbering_depth(line), *run) if is_title else None


def _is_short(text: str, span: Span) -> bool:
    start, end = span
    return (
        end - start <= 130
        and len(text[start:end].split()) <= _LONGEST_HEADING + 4 * text[start:end].isupper()
        and any(map(str.isalpha, text[start:end]))
    )
