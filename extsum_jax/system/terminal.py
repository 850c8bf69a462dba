"""Text from files, made safe to print."""

import re

_CONTROLS = dict.fromkeys({*range(32), *range(127, 160)} - {10}, "\N{REPLACEMENT CHARACTER}")


def printable(text: str) -> str:
    """The text without colour codes or other controls, which a terminal would obey."""
    return re.sub(r"\x1b\[[\d;]*m", "", text).translate(_CONTROLS)


def printable_line(text: str) -> str:
    return printable(" ".join(text.split()))
