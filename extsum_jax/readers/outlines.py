"""Contracts and policies often have no headings, but a numbered list of titles over clauses."""

from itertools import chain, islice, takewhile

from bs4 import PageElement, Tag

from extsum_jax.readers.prose import is_prose, may_be_heading

_LISTS = ("ol", "ul")
_FIRST_STRINGS = 30  # enough to judge by, however much an unclosed tag holds
_SHORTEST_CLAUSES = 100  # characters


def mark_outline_headings(root: Tag) -> None:
    """In a numbered list whose items are mostly titles over lists of prose, make them headings."""
    for numbered in root("ol"):
        if numbered.parent and numbered.parent.name == "li":
            continue
        items = numbered("li", recursive=False)
        titles = list(filter(None, map(_title_over_prose, items)))
        if len(titles) >= 2 and 2 * len(titles) > len(items):
            for first, *rest in titles:
                heading = first.wrap(Tag(name="h6"))
                heading.extend(rest)
                for paragraph in heading("p"):  # as Markdown wraps the items of a loose list
                    paragraph.unwrap()


def _title_over_prose(item: Tag) -> list[PageElement]:
    """The nodes of the item's title; none if it has no title."""
    inner = item.find(_LISTS, recursive=False)
    if not isinstance(inner, Tag):
        return []
    nodes = list(takewhile(lambda node: node is not inner, item.children))
    title, clauses = _opening(nodes), _opening([inner])
    is_titled = title and may_be_heading(title) and len(clauses) >= _SHORTEST_CLAUSES
    return nodes if is_titled and is_prose(clauses) else []


def _opening(nodes: list[PageElement]) -> str:
    strings = chain.from_iterable(
        node.strings if isinstance(node, Tag) else [node.get_text()] for node in nodes
    )
    return " ".join("".join(islice(strings, _FIRST_STRINGS)).split())
