"""Papers in JATS XML, as PubMed Central and most publishers hold them."""

from collections.abc import Iterator

import regex

from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.readers.archives import Element, local_name, parse_xml
from extsum_jax.readers.blocks import Block
from extsum_jax.readers.body import body_document
from extsum_jax.readers.notation import formula, subscript, superscript
from extsum_jax.readers.prose import table_row

_ASIDES = {
    *("ack", "ref-list", "fn-group", "fn", "notes", "bio", "glossary", "kwd-group", "permissions"),
    *("fig", "fig-group", "caption", "table-wrap-foot", "supplementary-material", "media"),
    *("preformat", "code", "contrib-group", "aff", "author-notes", "sig-block", "trans-abstract"),
    *("sub-article", "response", "label", "attrib", "sec-meta"),
}
_CONTAINERS = {
    *("p", "sec", "list", "list-item", "def-list", "disp-quote", "boxed-text", "statement"),
    *("table-wrap", "table-wrap-group", "speech"),
}
_UNSEEN = {"object-id", "alt-text", "annotation", "annotation-xml", "index-term", "institution-id"}
_SPACED = {"break", "title", "label", "p", "surname", "given-names", "kwd", "contrib", "td", "th"}
_TEX_WRAPPER = regex.compile(r"(?s)\A.*\\begin\{document\}|\\end\{document\}\s*\Z")


def jats_document(id: str, data: bytes) -> Document:
    """The abstract, body and appendices are candidates; figures and back matter are set aside."""
    root = parse_xml(id, data)
    articles = list(root.iter("{*}article"))
    if not any(
        article.find(f"{{*}}{part}") is not None
        for article in articles
        for part in ("front", "body")
    ):
        raise InputError(
            f"{id}: this is XML other than JATS (its root is <{local_name(root)[:40]}>), which is "
            "not supported. Convert it to HTML or Markdown, as with pandoc."
        )
    outermost = [each for each in articles if next(each.iterancestors("{*}article"), None) is None]
    blocks = [block for article in outermost for block in _article(article)]
    return body_document(id, blocks, title=_title(articles[0]) or None)


def _title(article: Element) -> str:
    return _line(article.find("{*}front/{*}article-meta/{*}title-group/{*}article-title"))


def _article(article: Element) -> Iterator[Block]:
    yield Block(_title(article), "aside")
    for part in article.iterfind("{*}front/{*}article-meta/*"):
        if local_name(part) == "abstract":
            # Whatever a journal calls it, --skip-section abstract must find it.
            yield Block("Abstract", "heading", 1)
            yield from _children(part, 2)
        elif local_name(part) in _ASIDES:
            yield from _blocks(part, 1)
    for part in article:
        if local_name(part) == "body":
            blocks = list(_children(part, 0))
            has_abstract = article.find("{*}front/*/{*}abstract") is not None
            if has_abstract and blocks and blocks[0].kind != "heading":  # to end the abstract
                yield Block("Main text", "heading", 1)
            yield from blocks
        elif local_name(part) == "back":
            for each in part:
                is_appendix = local_name(each) in ("app", "app-group")
                yield from _blocks(each, 0) if is_appendix else _set_aside(each)
        elif local_name(part) != "front":
            yield from _set_aside(part)


def _blocks(element: Element, level: int) -> Iterator[Block]:
    name = local_name(element)
    if name in _ASIDES:
        yield from _set_aside(element)
    elif name == "title":
        is_heading = local_name(element.getparent()) in ("sec", "app", "abstract")
        title = _line(element)
        yield Block(title, "heading", level) if is_heading else Block(title, "aside")
    elif name == "thead":
        yield from (Block(" | ".join(map(_line, row)), "aside") for row in element)
    elif name == "tr":
        yield from table_row([_line(cell) for cell in element])
    elif name in ("p", "term", "verse-line", "disp-formula"):
        yield from _paragraph(element, level)
    elif name not in _UNSEEN:
        yield from _children(element, level + (name in ("sec", "app")))


def _children(element: Element, level: int) -> Iterator[Block]:
    for child in element:
        yield from _blocks(child, level)


def _paragraph(element: Element, level: int) -> Iterator[Block]:
    """A list parts the paragraph; a figure, table or note anchored in it follows it."""
    is_item = local_name(element.getparent()) == "list-item"
    pieces = [element.text or ""]
    floats: list[Block] = []
    for child in [*element, None]:
        name = "p" if child is None else local_name(child)
        if name in _ASIDES or name.startswith("table-wrap"):
            floats += _blocks(child, level)
        elif name == "strike":
            floats.append(Block(_line(child), "aside"))
        elif name in _CONTAINERS:
            if text := " ".join("".join(pieces).split()):
                yield Block(text, "item" if is_item else "paragraph")
            pieces = []
            yield from () if child is None else _blocks(child, level)
        else:
            pieces.append(_text(child))
        pieces.append("" if child is None else child.tail or "")
    yield from floats


def _set_aside(element: Element) -> Iterator[Block]:
    if local_name(element) in ("ref-list", "sub-article", "body", "sec", "floats-group"):
        for child in element:
            yield from _set_aside(child)
    else:
        yield Block(_line(element), "aside")


def _line(element: Element | None) -> str:
    return "" if element is None else " ".join(_text(element).split())


def _text(element: Element) -> str:
    name = local_name(element)
    if name in _UNSEEN:
        return ""
    if name == "math":
        return _formula(element)
    if name == "tex-math":
        return "$" + _TEX_WRAPPER.sub("", element.text or "").strip().strip("$") + "$"
    if name == "alternatives":
        forms = sorted(element, key=lambda form: local_name(form) != "math")
        return next(filter(None, map(_text, forms)), "")
    is_citation = name == "element-citation"  # which has no spaces of its own
    children = (" " * is_citation + _text(child) + (child.tail or "") for child in element)
    text = (element.text or "") + "".join(children)
    if name in ("sup", "sub"):
        return superscript(text.strip()) if name == "sup" else subscript(text.strip())
    if name == "label" and local_name(element.getparent()) == "disp-formula":
        return ""
    if name.endswith("-formula") and not text.strip():
        return " [formula] "  # given only as a picture
    return f" {text} " if name in _SPACED or name == "disp-formula" else text


def _formula(element: Element) -> str:
    if not len(element):
        return element.text or ""
    parts = [_formula(child) for child in element if local_name(child) not in _UNSEEN]
    return formula(local_name(element), parts)
