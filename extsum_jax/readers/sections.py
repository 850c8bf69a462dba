"""A document's outline, and the sentences in each of its sections."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from textwrap import shorten

import regex

from extsum_jax.document import Document, Heading
from extsum_jax.errors import InputError

SECTION_NUMBER = regex.compile(
    r"(?:(?i:section|sec\.|chapter|part|appendix|§)\s*(?:\d+|[IVXLC]+|[A-Z])(?:\.\d+)*[.:]?"
    r"|(?:\d{1,3}|[A-Z](?=[.)]))(?:\.\d+)*[.):]?|[IVX]+[.)])\s+(?=\S)"
)
_NUMBER_ALONE = regex.compile(r"(?i)(?:section|sec\.|chapter|part|appendix|§)?\s*([\w.]*\w)\W*")
_MOST_LISTED = 60
_NEARLY_ALL = 0.75  # of the sentences; a heading over more is the document's, not a section's

Ancestry = tuple[Heading, ...]  # the headings that a sentence stands under, from the top
_WORD = regex.compile(r"\w+")


def section_name(title: str) -> str:
    """A heading without its number, letter case and punctuation: "2.1 Data:" is "data"."""
    number = SECTION_NUMBER.match(title)
    return " ".join(_WORD.findall(title[number.end() if number else 0 :].casefold()))


def numbering_depth(title: str) -> int:
    """0 for "2 Data" or no number, 1 for "2.1 Data", and so on."""
    number = SECTION_NUMBER.match(title)
    return len(regex.findall(r"\.\d", number[0])) if number else 0


def skip_sections(document: Document, names: Iterable[str]) -> Document:
    """The document with no candidates in the named sections or their subsections."""
    ancestries = _ancestries(document)
    titles = _titles(ancestries)
    unwanted = {title for name in names for title in titles if _is_named(title, name)}
    return document.keep([i for i, own in enumerate(ancestries) if not _is_under(own, unwanted)])


def only_sections(document: Document, names: Iterable[str]) -> Document:
    """The document with candidates only in the named sections and their subsections.

    A name is a heading, its number, or failing those the start of some of its words.
    """
    ancestries = _ancestries(document)
    titles, wanted = _titles(ancestries), set()
    # A document's title often shares a word with the section that is meant.
    headed = [ancestry for ancestry in ancestries if ancestry]
    inner = [title for title in titles if not all(_is_under(own, {title}) for own in headed)]
    for name in names:
        found = [title for title in titles if _is_named(title, name)]
        found = found or [title for title in inner if _mentions(title, name)]
        found = found or [title for title in titles if _mentions(title, name)]
        if not found:
            raise InputError(f"document {document.id} has no section {name!r}; {_listed(titles)}")
        wanted.update(found)
    return document.keep([i for i, own in enumerate(ancestries) if _is_under(own, wanted)])


def main_sections(document: Document) -> list[tuple[str | None, range]]:
    """Each main section's heading, and its sentences' indices with those of its subsections."""
    ancestries = _ancestries(document)

    def divided(span: range, depth: int) -> Iterator[tuple[str | None, range]]:
        for ancestry, group in groupby(span, lambda index: ancestries[index][: depth + 1]):
            indices = list(group)
            part = range(indices[0], indices[-1] + 1)
            is_parent = any(len(ancestries[index]) > depth + 1 for index in part)
            if is_parent and len(part) > _NEARLY_ALL * len(ancestries):
                yield from divided(part, depth + 1)
            else:
                yield ancestry[-1].title if ancestry else None, part

    return list(divided(range(len(ancestries)), 0)) or [(None, range(0))]


def _ancestries(document: Document) -> list[Ancestry]:
    """A corpus's sentences may name their section where the source has no heading."""
    ancestries: list[Ancestry] = []
    above: Ancestry = ()
    coming = list(reversed(document.headings))
    for sentence in document.sentences:
        while coming and coming[-1].start <= sentence.start:
            heading = coming.pop()
            above = (*(outer for outer in above if outer.level < heading.level), heading)
        if sentence.section and not (above and above[-1].title == sentence.section):
            ancestries.append((*above, Heading(sentence.section, 0, 0, 0)))
        else:
            ancestries.append(above)
    return ancestries


def _titles(ancestries: Iterable[Ancestry]) -> list[str]:
    return list(dict.fromkeys(heading.title for own in ancestries for heading in own))


def _is_under(ancestry: Ancestry, titles: set[str]) -> bool:
    return any(heading.title in titles for heading in ancestry)


def _is_named(title: str, name: str) -> bool:
    own, wanted = section_name(title), section_name(name)
    # An appendix's bare letter looks like a word, so try with and without it.
    if wanted in (own, regex.sub(r"^[a-z] ", "", own)):
        return True
    number = SECTION_NUMBER.match(title)
    return bool(number and _bare_number(number[0]) == _bare_number(name))


def _bare_number(text: str) -> str:
    number = _NUMBER_ALONE.fullmatch(text)
    return number[1].casefold() if number else text


def _mentions(title: str, name: str) -> bool:
    """As "Results and Discussion" does "result". In Chinese, a word may start anywhere."""
    wanted = section_name(name)
    start = r"(?<![\p{L}--\p{Lo}])" + regex.escape(wanted)
    return len(wanted) > 1 and bool(regex.search(start, section_name(title), regex.V1))


def _listed(titles: Sequence[str]) -> str:
    if not titles:
        return "it has no headings"
    shown = ", ".join(repr(shorten(title, 80)) for title in titles[:_MOST_LISTED])
    more = len(titles) - _MOST_LISTED
    return f"it has {shown}" + (f" and {more:,} more" if more > 0 else "")
