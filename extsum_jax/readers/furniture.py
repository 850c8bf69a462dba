"""Which elements of a web page belong to the site around its text: menus, comments, adverts."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

import regex
from bs4 import NavigableString, Tag

from extsum_jax.readers.prose import is_prose

# Elements whose content is no text of the page.
UNSEEN = regex.compile(
    r"title|script|style|template|svg|canvas|iframe|object|video|audio|select|textarea|r[tp]"
    r"|annotation(-xml)?"
)
_TAGS = ("nav", "aside", "footer", "form", "menu", "dialog", "address", "noscript", "button")
_NAME_WORD = regex.compile(r"\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})")
_ADDED_ON = regex.compile(
    r"comments?|commentlist|kommentare?|disqus|respond|replies|dialog|modal|popup|cookies?|consent"
)
_FURNITURE = regex.compile(
    r"nav(bar|box|igation|header|footer)?|menu|sidebar|\w*footer|contentinfo|banner|masthead"
    r"|complementary|breadcrumbs?|share\w*|sharing|social|related\w*|promo|ads?"
    r"|advert\w*|sponsored|newsletter\w*|subscribe|subscription|toc|pagination|editsection"
    r"|headerlink|noprint|hatnote|caption|byline|dateline|authors?|footnotes?|reflist|infobox"
    r"|copyright|credits?|meta|metadata|tags|widget|login|signup|licen[cs]e|legend|recommend\w*"
)
# With these, a name is about the layout ("share-bar") and not about a subject ("market-share").
_LAYOUT = regex.compile(
    r".{1,3}|bar|box|block|area|list|links?|wrap(per)?|container|section|panel|inner|outer|items?"
    r"|posts?|articles?|entry|stories|story|content|text|body|title|info|bio|notice|form|buttons?"
    r"|site|page|main|left|right|bottom|primary|secondary|module|image|photo|thread|description"
    r"|users?|readers?|blog|overlay"
)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_OPENING_NODES = 60
_SHORTEST_TEXT = 20  # characters
_HIDING_STYLE = regex.compile(r"(?i)display\s*:\s*none|visibility\s*:\s*hidden")
_HIDING_CLASSES = {"sr-only", "visually-hidden", "screen-reader-text", "skip-link"}


def is_link(tag: Tag) -> bool:
    return tag.name == "a" and tag.has_attr("href")


def is_hidden(tag: Tag) -> bool:
    return (
        tag.get("hidden", "until-found") != "until-found"
        or bool(_HIDING_STYLE.search(str(tag.get("style", ""))))
        or not _HIDING_CLASSES.isdisjoint(tag.get_attribute_list("class"))
    )


def furniture(root: Tag) -> tuple[set[int], set[int]]:
    """The `id` of each element around the text, and of each that only wraps the text."""
    tags = [tag for tag in root.descendants if isinstance(tag, Tag)]
    names = {id(tag): _names(tag) for tag in tags}
    titled = _ancestors(tag for tag in tags if tag.name in ("h1", "main"))
    whole = _Measure(tags, set())
    # Comments and notices can outweigh the article, so they go before shares are judged.
    found = {
        id(tag)
        for tag in tags
        if id(tag) not in titled
        and whole.share(tag) < 0.99
        and _is_named(tag, names[id(tag)], _ADDED_ON, whole)
    }
    rest = _Measure(tags, found)
    wrappers = set()
    for tag in tags:
        # What holds most of the page is its text, whatever it is called ("has-sidebar").
        is_marked = tag.name in _TAGS or is_hidden(tag)
        if rest.share(tag) > (0.9 if is_marked and id(tag) not in titled else 0.6):
            wrappers.add(id(tag))
        elif (
            tag.name in _TAGS
            or (tag.name == "header" and _is_site_header(tag, titled))
            or (tag.get("aria-hidden") == "true" and tag.name != "span")
            or _is_named(tag, names[id(tag)], _FURNITURE, rest)
        ):
            found.add(id(tag))
    return found | _outside_the_text(tags, _Measure(tags, found)), wrappers


def _is_site_header(tag: Tag, titled: set[int]) -> bool:
    """An article's own header holds its headline, and often its opening words."""
    near = [parent.name for parent in islice(tag.parents, 4)]
    return "article" not in near and (id(tag) not in titled or near[0] == "body")


class _Measure:
    """How many characters each element holds outside links, and inside them."""

    def __init__(self, tags: list[Tag], without: set[int]) -> None:
        self.plain: Counter[int] = Counter()
        self.linked: Counter[int] = Counter()
        for tag in reversed(tags):
            if UNSEEN.fullmatch(tag.name) or id(tag) in without:
                continue
            key, parent = id(tag), id(tag.parent)
            self.plain[key] += sum(len(s.strip()) for s in tag if type(s) is NavigableString)
            self.linked[parent] += self.linked[key]
            (self.linked if is_link(tag) else self.plain)[parent] += self.plain[key]
        self.total = max(self.plain[id(tags[0].parent)], 1)

    def share(self, tag: Tag) -> float:
        return self.plain[id(tag)] / self.total

    def reads_as_text(self, tag: Tag) -> bool:
        is_unlinked = self.plain[id(tag)] > max(5 * self.linked[id(tag)], _SHORTEST_TEXT)
        return is_unlinked and is_prose(" ".join(_opening(tag)))


def _names(tag: Tag) -> list[list[str]]:
    """The words of each class, and of the role and id."""
    names = [*tag.get_attribute_list("class"), tag.get("role"), tag.get("id")]
    return [
        [word.lower() for word in _NAME_WORD.findall(str(name))]
        for name in names
        if name and not str(name).startswith(("tag-", "category-", "has-", "no-"))
    ]


def _is_named(tag: Tag, names: list[list[str]], kind: regex.Pattern[str], size: _Measure) -> bool:
    """Whether a name marks the element as of that kind, and not as a section on that subject."""
    marks = [words for words in names if any(map(kind.fullmatch, words))]
    if not marks or tag.name in _HEADINGS:
        return False
    if _is_section(tag) and any(map(_is_section, _neighbours(tag))) and size.reads_as_text(tag):
        return False
    is_about_layout = any(
        all(
            _LAYOUT.fullmatch(w) or _FURNITURE.fullmatch(w) or _ADDED_ON.fullmatch(w) for w in words
        )
        for words in marks
    )
    return is_about_layout or not size.reads_as_text(tag)


def _is_section(tag: Tag) -> bool:
    """Generators make the id of a section from its heading."""
    children = (child for child in tag.contents[:6] if isinstance(child, Tag))
    heading = next((child for child in children if child.name in _HEADINGS), None)
    if heading is None or not tag.get("id"):
        return False
    words = {word.lower() for word in _NAME_WORD.findall(str(tag["id"]))}
    return not words.isdisjoint(_NAME_WORD.findall(" ".join(_opening(heading)).lower()))


def _neighbours(tag: Tag) -> list[Tag]:
    near = [*islice(tag.previous_siblings, 6), *islice(tag.next_siblings, 6), tag.parent]
    return [other for other in near if isinstance(other, Tag) and other.name == tag.name]


def _opening(tag: Tag) -> list[str]:
    """An element's first words, since reading all of each nested one takes quadratic time."""
    texts: list[str] = []
    stack: list[object] = [tag]
    for _ in range(_OPENING_NODES):
        node = stack.pop() if stack else None
        if isinstance(node, Tag) and not UNSEEN.fullmatch(node.name):
            stack += reversed(node.contents[:_OPENING_NODES])
        elif type(node) is NavigableString:
            texts += node[:500].split()
    return texts


def _ancestors(tags: Iterable[Tag]) -> set[int]:
    found: set[int] = set()
    for tag in tags:
        node: Tag | None = tag
        while node is not None and id(node) not in found:
            found.add(id(node))
            node = node.parent
    return found


def _outside_the_text(tags: list[Tag], size: _Measure) -> set[int]:
    """What stands beside the element that the page calls its article, unless it is prose too."""
    marked = [t for t in tags if t.name in ("main", "article") or t.get("role") == "main"]
    main = next((tag for tag in reversed(marked) if size.share(tag) > 0.5), None)
    if main is None:
        return set()
    path = _ancestors([main])
    return {
        id(tag)
        for tag in tags
        if id(tag.parent) in path
        and tag.parent is not main
        and id(tag) not in path
        and tag.name not in _HEADINGS
        and not size.reads_as_text(tag)
    }
