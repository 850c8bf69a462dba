"""The classes by which a style sheet strikes, raises or lowers text, as editors export it."""

from collections.abc import Iterable

import regex

_EFFECT = regex.compile(r"line-through|vertical-align\s*:\s*(?:super|sub)")
_COMMENT = regex.compile(r"/\*.*?(?:\*/|\Z)", regex.DOTALL)
_ONE_CLASS = regex.compile(r"(?:span)?\.([\w-]+)")


def class_styles(sheets: Iterable[str]) -> dict[str, str]:
    """Each such class with its effects, as a `style` attribute would give them."""
    styles = {}
    for sheet in sheets:
        for rule in _COMMENT.sub("", sheet).split("}"):
            selectors, _, declarations = rule.rpartition("{")
            if effects := ";".join(dict.fromkeys(_EFFECT.findall(declarations))):
                for selector in selectors.rpartition(";")[2].split(","):
                    if name := _ONE_CLASS.fullmatch(selector.strip()):
                        styles[name[1]] = effects
    return styles
