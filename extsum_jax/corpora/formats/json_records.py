"""JSON lines, JSON arrays and single objects, read a piece at a time."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from extsum_jax.corpora.streams import Place, Record, text_pieces
from extsum_jax.errors import InputError

_PIECE_SIZE = 1 << 18
# A value cut by the end of a piece fails no further back than this, unless it is in a string.
_LONGEST_TOKEN = len("-Infinity")
_GAP = re.compile(r"[\s,\ufeff]*")
_WRAPPERS = ("data", "documents", "examples", "items", "records", "results", "rows")
_DECODER = json.JSONDecoder()


def json_records(name: str, stream: IO[bytes]) -> Iterator[tuple[Place, Record]]:
    """Every object, whatever the layout: ".json" often holds lines and ".jsonl" an array."""
    scanner = _Scanner(name, text_pieces(name, stream, _PIECE_SIZE))
    in_array = False
    while character := scanner.peek():
        if character == ("]" if in_array else "["):
            in_array = not in_array
            scanner.advance(scanner.position + 1)
            continue
        place, value = scanner.place, scanner.value()
        if not isinstance(value, dict):
            raise InputError(f'{place}: expected an object such as {{"text": ..., "summary": ...}}')
        if not in_array and (wrapped := _wrapped_records(value)):
            yield from ((Place(name, n, "record"), item) for n, item in enumerate(wrapped, 1))
        else:
            yield place, value
    if in_array:
        raise InputError(f"{scanner.place}: the array never closes; the file is cut short")


def _wrapped_records(value: Record) -> list[Record] | None:
    """The list in {"version": 1, "data": [...]}."""
    for key, items in value.items():
        is_wrapper = len(value) == 1 or key.lower() in _WRAPPERS
        if is_wrapper and isinstance(items, list) and all(isinstance(i, dict) for i in items):
            return None if "id" in value or "text" in value else items
    return None


class _Scanner:
    """A window on the text, and the line at its position."""

    def __init__(self, name: str, pieces: Iterator[str]) -> None:
        self._name, self._pieces = name, pieces
        self._text, self._line, self.position = "", 1, 0

    @property
    def place(self) -> Place:
        return Place(self._name, self._line)

    def advance(self, position: int) -> None:
        self._line += self._text.count("\n", self.position, position)
        self.position = position

    def peek(self) -> str:
        """The first character of the next value or bracket; "" at the end."""
        while True:
            if gap := _GAP.match(self._text, self.position):
                self.advance(gap.end())
            if self.position < len(self._text) or not self._read_more():
                return self._text[self.position : self.position + 1]

    def value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self.position)
            except RecursionError:
                raise InputError(f"{self.place}: nested too deeply to be a record") from None
            except json.JSONDecodeError as error:
                near_end = error.pos >= len(self._text) - _LONGEST_TOKEN
                if (near_end or error.msg.startswith("Unterminated")) and self._read_more():
                    continue
                raise self._broken(error) from None
            self.advance(end)
            return value

    def _read_more(self) -> bool:
        """At least doubles the unread text, so that a long record is parsed in linear time."""
        unread, added, size = self._text[self.position :], [], 0
        for piece in self._pieces:
            added.append(piece)
            size += len(piece)
            if size >= len(unread):
                break
        if added:
            self._text, self.position = "".join([unread, *added]), 0
        return bool(added)

    def _broken(self, error: json.JSONDecodeError) -> InputError:
        line = self._line + self._text.count("\n", self.position, error.pos)
        cause = re.sub(r"( starting)? at$", "", error.msg)
        # A line that is cut short fails at the start of the next, which is not to blame.
        where = f" at line {line}" if line > self._line + 1 else ""
        return InputError(
            f"{self.place}: not valid JSON ({cause}{where}); fix or remove the record"
        )
