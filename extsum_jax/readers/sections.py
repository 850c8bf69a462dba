"""A document's outline, and leaving sections out of the summary."""

from bisect import bisect_right
from collections.abc import Iterable

import regex

from extsum_jax.document import Document

SECTION_NUMBER = regex.compile(
    r"(?:(?i:section|sec\.|chapter|part|appendix|§)\s*(?:\d+|[IVXLC]+|[A-Z])(?:\.\d+)*[.:]?"
    r"|(?:\d{1,3}|[A-Z](?=[.)]))(?:\.\d+)*[.):]?|[IVX]+[.)])\s+(?=\S)"
)


def section_name(title: str) -> str:
    """A heading without its number, letter case and punctuation: "2.1 Data:" is "data"."""
    number = SECTION_NUMBER.match(title)
    return " ".join(regex.findall(r"\w+", title[number.end() if number else 0 :].casefold()))


def numbering_depth(title: str) -> int:
    """0 for "2 Data" or no number, 1 for "2.1 Data", and so on."""
    number = SECTION_NUMBER.match(title)
    return len(regex.findall(r"\.\d", number[0])) if number else 0


def skip_sections(document: Document, names: Iterable[str]) -> Document:
    """The document with no candidates in the named sections or their subsections."""
    unwanted = {section_name(name) for name in names}

    def is_unwanted(title: str) -> bool:
        # An appendix's bare letter looks like a word, so try with and without it.
        name = section_name(title)
        return name in unwanted or regex.sub(r"^[a-z] ", "", name) in unwanted

    headings = document.headings
    skipped, skipped_level = [False], None  # entry i is for the text after i headings
    for heading in headings:
        if skipped_level is None or heading.level <= skipped_level:
            skipped_level = heading.level if is_unwanted(heading.title) else None
        skipped.append(skipped_level is not None)

    starts = [heading.start for heading in headings]
    titles = {sentence.section for sentence in document.sentences}
    unwanted_titles = {title for title in titles if title and is_unwanted(title)}
    return document.keep(
        [
            index
            for index, sentence in enumerate(document.sentences)
            if sentence.section not in unwanted_titles
            and not skipped[bisect_right(starts, sentence.start)]
        ]
    )
