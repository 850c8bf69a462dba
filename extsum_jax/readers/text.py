"""A plain string becomes a Document."""

import regex

from extsum_jax.document import Document, Heading, Sentence
from extsum_jax.readers.body import REFERENCES, is_citation
from extsum_jax.readers.limits import check_size
from extsum_jax.readers.lines import ENDS_SENTENCE, Span, paragraphs, unwrap
from extsum_jax.readers.sections import SECTION_NUMBER, numbering_depth, section_name
from extsum_jax.readers.sentences import split_run

_USUAL_SECTION = regex.compile(
    r"abstract|(executive )?summary|introduction|background|related work|(materials and )?methods"
    r"|results( and discussion)?|experiments|discussion|conclusions?|acknowledge?ments?|appendix"
    r"|preface|prologue|epilogue|(chapter|part|book) (\d+|[ivxlc]+)|摘要|引言|结论"
)
_UNDERLINE = regex.compile(r"([=~*^-])\1{2,}")
_HASHES = regex.compile(r"(#{1,6}) +")
_PROSE = regex.compile(r"[\p{Sentence_Terminal}:—]|--")
_LONGEST_HEADING = 12  # words


def text_document(id: str, text: str) -> Document:
    """The source is `text` itself, so offsets point into the caller's string."""
    check_size(id, len(text))
    parts = _parts(text)
    headings: list[Heading] = []
    sentences: list[Sentence] = []
    in_references = False
    for part, following in zip(parts, [*parts[1:], None], strict=False):
        if isinstance(part, Heading):
            headings.append(part)
            name = section_name(part.title)
            in_references = bool(REFERENCES.fullmatch(name)) and _cites(text, following)
            if name == "abstract" and len(headings) <= 2 and _is_title_block(sentences):
                sentences.clear()
        elif not in_references:
            section = headings[-1].title if headings else None
            sentences += [Sentence(text[a:b], a, b, section) for a, b in split_run(text, *part)]
    return Document(id, text, tuple(sentences), headings=tuple(headings))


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
        if not _USUAL_SECTION.fullmatch(section_name(lone.title)):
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
    name, number = section_name(line), SECTION_NUMBER.match(line)
    if _USUAL_SECTION.fullmatch(name) or REFERENCES.fullmatch(name):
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


def _cites(text: str, part: Heading | Span | None) -> bool:
    return part is not None and not isinstance(part, Heading) and is_citation(text[slice(*part)])


def _is_title_block(sentences: list[Sentence]) -> bool:
    return len(sentences) <= 20 and not any(
        ENDS_SENTENCE.search(sentence.text) and len(sentence.text.split()) > _LONGEST_HEADING
        for sentence in sentences
    )
