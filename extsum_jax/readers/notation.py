"""Raised and lowered text, formulas and symbol fonts, spelled so that they keep their meaning."""

from collections.abc import Sequence

import regex

_RAISED = str.maketrans("0123456789+-−–=", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼", " ")
_LOWERED = str.maketrans("0123456789+-−–=", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌", " ")
_NUMERIC = regex.compile(r"[0-9+−–= ,-]+")
# These mean the same on the line: an ordinal's ending, and a citation in brackets.
_SAME_ON_THE_LINE = regex.compile(r"st|nd|rd|th|è?[mr]es?|er|\[.*\]|\([\d, –-]+\)")
_TERM = regex.compile(r"\d+(?:\.\d+)?|\p{L}+|.|\([^()]*\)")
# Adobe's Symbol font, from code 0x20 and from 0xA0. Files give these as U+F020 and onwards.
_SYMBOLS = {
    0xF000 + first + offset: symbol
    for first, symbols in (
        (0x20, " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"),
        (0x60, "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"),
        (0xA0, "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑"),
        (0xF1, "⟩∫"),
    )
    for offset, symbol in enumerate(symbols)
}
# How MathML and Word's equations place an element's parts after its first: raised or lowered.
_SCRIPTS = {
    **dict.fromkeys(("msup", "sSup", "limUpp"), "^"),
    **dict.fromkeys(("msub", "munder", "sSub", "limLow"), "_"),
    **dict.fromkeys(("msubsup", "munderover", "sSubSup"), "_^"),
}


def superscript(text: str) -> str:
    """The 6 of 10⁶ in raised digits; anything that Unicode cannot raise, after a caret."""
    return text if _SAME_ON_THE_LINE.fullmatch(text.strip()) else _shifted(text, "^", _RAISED)


def subscript(text: str) -> str:
    """The 2 of H₂O in lowered digits; anything else after an underscore."""
    return _shifted(text, "_", _LOWERED)


def _shifted(text: str, mark: str, digits: dict[int, int | None]) -> str:
    core = text.strip()
    if _NUMERIC.fullmatch(core):
        return text.replace(core, core.translate(digits))
    return text.replace(core, mark + _grouped(core)) if any(map(str.isalnum, core)) else text


def _grouped(text: str) -> str:
    return text if _TERM.fullmatch(text) else f"({text})"


def formula(name: str, parts: Sequence[str]) -> str:
    """A MathML or Word equation element on one line, from its local name and its parts' texts."""
    if (scripts := _SCRIPTS.get(name)) and len(parts) == len(scripts) + 1:
        return parts[0] + "".join(
            superscript(part) if script == "^" else subscript(part)
            for script, part in zip(scripts, parts[1:], strict=True)
        )
    if name in ("mfrac", "f") and len(parts) == 2:
        return "/".join(map(_grouped, parts))
    if name in ("mroot", "rad") and len(parts) == 2:
        degree, base = parts if name == "rad" else parts[::-1]
        return f"{superscript(degree)}√{_grouped(base)}"
    if name in ("msqrt", "rad"):
        return "√" + _grouped("".join(parts))
    if name == "mfenced":
        return f"({', '.join(parts)})"
    separator = {"mtable": "; ", "m": "; ", "eqArr": "; ", "mtr": " ", "mr": " "}.get(name, "")
    return separator.join(parts)


def from_symbol_font(text: str) -> str:
    """What text set in the Symbol font shows: its "m" is μ."""
    return "".join(
        _SYMBOLS.get(ord(code) | 0xF000 if ord(code) < 0x100 else ord(code), code) for code in text
    )
