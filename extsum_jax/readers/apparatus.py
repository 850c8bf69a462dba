"""Front and back matter: a paper's title block, contents, statements and references."""

from collections.abc import Iterator, Sequence

import regex

from extsum_jax.readers.blocks import Block
from extsum_jax.readers.prose import is_paragraph_of_prose, is_prose, may_be_heading
from extsum_jax.readers.sections import section_name

_USUAL_SECTION = regex.compile(
    r"abstract|(executive )?summary|introduction|background|related work|(materials and )?methods"
    r"|results( and discussion)?|experiments|discussion|conclusions?|acknowledge?ments?|appendix"
    r"|preface|prologue|epilogue|(chapter|part|book) (\d+|[ivxlc]+)|摘要|引言|结论"
)
_REFERENCES = regex.compile(
    r"references?( cited| and notes)?|bibliography|(works|literature) cited|参考文献|références"
    r"|bibliographie|literatur(verzeichnis)?|referencias|bibliograf[ií]a|список литературы"
)
_LISTING = regex.compile(
    r"(table of )?contents|list of (figures|tables)|index|key ?words|index terms|ccs concepts"
    r"|external links|further reading|see also|nomenclature|acm reference format"
)
_CREDITS = regex.compile(r"acknowledge?ments?( and .*)?|author(s| s)? contributions?")
_CHECKLIST = regex.compile(r"(.* )?paper checklist")
# Formalities after a study's findings. In a report or minutes, the second kind may be the point.
_STATEMENT = regex.compile(
    r"(ethics|reproducibility|impact|funding) statement|broader impacts?( statement)?"
    r"|(declaration of )?competing interests?|(data|code) availability( statement)?"
    r"|author (details|information)|ethics approval.*|consent for publication"
    r"|availability of data.*"
)
_STATEMENT_OF_A_PAPER = regex.compile(
    r"funding|ethics|societal impacts?|checklist|conflicts? of interests?( statement)?"
)
_FINDINGS = regex.compile(r"(results|discussion|conclusions?|concluding remarks|experiments)\b.*")
_APPENDIX = regex.compile(r"Appendix|Supplement|Technical App|A(?:\.1)? \p{Lu}")
_CITATION = regex.compile(
    r"""^\[\w+\]
    | ^(?:\d+\.?\ )?(?:\p{Lu}\.[ -]?\p{Lu} | \p{Lu}[\w'’-]+,?\ \p{Lu}{1,3}[.,])  # an author
    | ^(?:[^\s.]+\ ){1,12}\((?:19|20)\d\d[a-z]?\)[.:]
    | [.,(]\ ?(?:19|20)\d\d[a-z]?(?:\)?\.?$|[.;]\ ?\d|\.\ \p{Lu})
    | \b(?:doi|arXiv):|https?://\S+$|\d[:,]\ ?\d+[–-]\d+\.?$
    """,
    regex.VERBOSE,
)
_LONGEST_TITLE_BLOCK = 600  # words
_LONGEST_STATEMENT = 3_000  # characters


def is_citation(text: str) -> bool:
    return bool(_CITATION.search(text))


def is_usual_title(line: str) -> bool:
    """Whether the line is a name that only a heading bears, such as "Methods" or "References"."""
    names = (_USUAL_SECTION, _REFERENCES, _CREDITS, _STATEMENT)
    name = section_name(line) if len(line) < 50 else ""
    return any(usual.fullmatch(name) for usual in names)


def statement_titles(titles: Sequence[str]) -> set[str]:
    """Which of a document's headings, given in order, open credits and formal statements."""
    found, past_findings, is_paper = set(), False, False
    for title in titles:
        name = section_name(title)
        is_paper = is_paper or name == "abstract"
        past_findings = past_findings or bool(_FINDINGS.fullmatch(name))
        if (
            _CREDITS.fullmatch(name)
            or _CHECKLIST.fullmatch(name)
            or (past_findings and _STATEMENT.fullmatch(name))
            or (past_findings and is_paper and _STATEMENT_OF_A_PAPER.fullmatch(name))
        ):
            found.add(title)
    return found


def abstract_index(blocks: Sequence[Block]) -> int | None:
    """Where a paper's abstract starts; before it stand the title and authors."""
    words = 0
    for index, block in enumerate(blocks):
        if block.kind == "heading" and section_name(block.text) in ("abstract", "摘要"):
            return index
        if block.kind != "aside":
            words += len(block.text.split())
            if words > _LONGEST_TITLE_BLOCK or section_name(block.text) == "introduction":
                break
    return None


def apparatus(blocks: Sequence[Block]) -> set[int]:
    """The indices of the blocks that are front or back matter. Real headings are not among them."""
    front = list(enumerate(blocks[: abstract_index(blocks) or 0]))
    # Authors are set large, like headings, but only the title is one.
    title = next((index for index, block in front if block.kind == "heading"), None)
    found = {
        i
        for i, block in front
        if i != title and (not is_paragraph_of_prose(block) or is_citation(block.text))
    }

    starts = [index for index, block in enumerate(blocks) if block.kind == "heading"]
    statements = statement_titles([blocks[start].text for start in starts])
    in_checklist = False
    for start, end in zip(starts, [*starts[1:], len(blocks)], strict=False):
        heading = blocks[start].text
        name = section_name(heading)
        below = [i for i in range(start + 1, end) if blocks[i].kind != "aside"]
        if in_checklist and not _APPENDIX.match(heading):  # its questions pass for headings
            found.update([start, *below])
        elif in_checklist := bool(_CHECKLIST.fullmatch(name)):
            found.update(below)
        elif heading in statements:
            found.update(_statement(blocks, below))
        elif _REFERENCES.fullmatch(name) or _LISTING.fullmatch(name):
            found.update(_entries(blocks, below))
    return found


def _statement(blocks: Sequence[Block], below: list[int]) -> Iterator[int]:
    """The body may go on below a statement, under a heading that was not recognized."""
    length = 0
    for index in below:
        block = blocks[index]
        is_title = block.kind == "paragraph" and may_be_heading(block.text)
        if length > _LONGEST_STATEMENT or (length and is_title):
            return
        length += len(block.text)
        yield index


def _entries(blocks: Sequence[Block], below: list[int]) -> Iterator[int]:
    """A list of references or contents ends where prose sets in with no citation close behind."""
    for place, index in enumerate(below):
        nearby = below[place : place + (3 if place else 1)]
        if is_prose(blocks[index].text) and not any(is_citation(blocks[i].text) for i in nearby):
            return
        yield index
