"""JSON lines, JSON arrays and single objects, read a piece at a time."""

import json
import re
from collections.abc import Collection, Iterator
from typing import IO, Any

from extsum_jax.corpora.fields import COMMON_TEXT_NAMES, column_key
from extsum_jax.corpora.streams import MAX_RECORD_CHARACTERS, Position, Record, Row, too_long
from extsum_jax.errors import InputError
from extsum_jax.readers.decoding import decode_stream

# A value cut by the end of a piece fails no further back than this, unless it is in a string.
_LONGEST_TOKEN = len("-Infinity")
_GAP = re.compile(r"[\s,\ufeff]*")
_NEXT_RECORD = re.compile(r"[\r\n](?=\{)")
_WRAPPERS = ("data", "documents", "examples", "items", "records", "results", "rows")
_WRAPPER_OPENING = re.compile(rf'\{{[^][{{]{{0,1000}}?"(?:{"|".join(_WRAPPERS)})"\s*:\s*\[')
_DECODER = json.JSONDecoder()


def json_rows(name: str, stream: IO[bytes], expected: Collection[str]) -> Iterator[Row]:
    """Every object, whatever the layout: ".json" often holds lines and ".jsonl" an array."""
    scanner = _Scanner(name, decode_stream(name, stream))
    in_array, in_wrapper, is_first = False, False, True
    while character := scanner.peek():
        if character == ("]" if in_array else "}" if in_wrapper else "["):
            in_array, in_wrapper = character == "[", in_wrapper and in_array
            scanner.advance(scanner.offset + 1)
            continue
        position = scanner.position
        try:
            value = scanner.value()
        except OverflowError:
            if in_array or not scanner.skip(_WRAPPER_OPENING):
                raise too_long(position) from None
            in_array = in_wrapper = True  # too long to hold, so its list is streamed
            continue
        except InputError as error:
            if in_array:  # where nothing says where the next record starts
                raise
            scanner.skip_past(_NEXT_RECORD)
            yield position, error
            continue
        is_only, is_first = is_first and not scanner.peek(), False
        if not isinstance(value, dict):
            example = '{"text": ..., "summary": ...}'
            yield position, InputError(f"{position}: expected an object such as {example}")
        elif not in_array and (wrapped := _wrapped_records(value, expected, is_only)):
            yield from ((Position(name, n, "record"), item) for n, item in enumerate(wrapped, 1))
        else:
            yield position, value
    if in_array:
        raise InputError(f"{scanner.position}: the array never closes; the file is cut short")


def _wrapped_records(
    value: Record, expected: Collection[str], is_only: bool
) -> list[Record] | None:
    """The list in {"version": 1, "data": [...]}, unless what holds it is a record itself."""
    for key, items in value.items():
        is_wrapper = len(value) == 1 or key.lower() in _WRAPPERS
        if is_wrapper and isinstance(items, list) and all(isinstance(i, dict) for i in items):
            own = {column_key(name) for name in value if name != key}
            if is_only:  # a whole dataset has a `source` or a `description` too
                own.difference_update(COMMON_TEXT_NAMES)
            return None if own.intersection(expected) else items
    return None


class _Scanner:
    """A window on the text, and the line at its offset."""

    def __init__(self, name: str, pieces: Iterator[str]) -> None:
        self._name, self._pieces = name, pieces
        self._text, self._line, self.offset = "", 1, 0

    @property
    def position(self) -> Position:
        return Position(self._name, self._line)

    def advance(self, offset: int) -> None:
        self._line += self._text.count("\n", self.offset, offset)
        self.offset = offset

    def peek(self) -> str:
        """The first character of the next value or bracket; "" at the end."""
        while True:
            if gap := _GAP.match(self._text, self.offset):
                self.advance(gap.end())
            if self.offset < len(self._text) or not self._read_more():
                return self._text[self.offset : self.offset + 1]

    def skip(self, pattern: re.Pattern[str]) -> bool:
        if found := pattern.match(self._text, self.offset):
            self.advance(found.end())
        return bool(found)

    def skip_past(self, pattern: re.Pattern[str]) -> None:
        """Moves beyond the next match, or to the end."""
        while not (found := pattern.search(self._text, self.offset)):
            self.advance(max(self.offset, len(self._text) - 1))
            if not self._read_more():
                break
        self.advance(found.end() if found else len(self._text))

    def value(self) -> Any:
        """Raises OverflowError for one that is longer than a record may be."""
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self.offset)
            except RecursionError:
                raise InputError(f"{self.position}: nested too deeply to be a record") from None
            except json.JSONDecodeError as error:
                near_end = error.pos >= len(self._text) - _LONGEST_TOKEN
                if near_end or error.msg.startswith("Unterminated"):
                    if len(self._text) - self.offset > MAX_RECORD_CHARACTERS:
                        raise OverflowError from None
                    if self._read_more():
                        continue
                raise self._broken(error) from None
            except ValueError:
                raise InputError(f"{self.position}: a number has too many digits") from None
            self.advance(end)
            return value

    def _read_more(self) -> bool:
        """At least doubles the unread text, so that a long record is parsed in linear time."""
        unread, added, size = self._text[self.offset :], [], 0
        for piece in self._pieces:
            added.append(piece)
            size += len(piece)
            if size >= len(unread):
                break
        if added:
            self._text, self.offset = "".join([unread, *added]), 0
        return bool(added)

    def _broken(self, error: json.JSONDecodeError) -> InputError:
        line = self._line + self._text.count("\n", self.offset, error.pos)
        cause = re.sub(r"( starting)? at$", "", error.msg)
        # A line that is cut short fails at the start of the next, which is not to blame.
        where = f" at line {line}" if line > self._line + 1 else ""
        return InputError(
            f"{self.position}: not valid JSON ({cause}{where}); fix or remove the record"
        )
