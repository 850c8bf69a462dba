"""Which line breaks end a thought, and which only wrap it."""

from collections.abc import Iterator

import regex

Span = tuple[int, int]

BULLET = regex.compile(r"(?:[-*+–—·>]\s+|[•◦▪▫■□●○‣⁃►➢✓\uf0b7\uf0a7]\s*)+")
ITEM_NUMBER = regex.compile(
    r"[`\"“]*(?:\(?(?:\d{1,3}|\p{L}|[ivx]{2,4})\)|\d{1,3}(?:\.\d+)*\.)(?:\s+|(?=\())|\d{1,3}、"
    r"|(?:[a-oq-u]|[ivx]{2,4})\.\s+(?![a-z]\.)"  # not "p. 4", "v. Smith" or "e. g."
)
# A stop in a name follows an initial or a title; "Look. Reason:" is no name.
_NAME = r"[\p{Lu}\p{Lo}][\w.'’-]{0,24}(?<!\p{Ll}{3}\.(?<!Prof\.|Capt\.))"
SPEAKER = regex.compile(
    r"(?:\[?\d\d?:\d\d(?::\d\d)?\]? )?"
    rf"(?:#\w+#|{_NAME}(?: (?:{_NAME}|\d+)){{0,3}}|[a-z]\w{{0,24}})"
    r"(?: \([^()\n]{1,30}\))?(?: ?:(?:\s+|$)|：|(?<=#):)"
)
RAISED_MARK = r"[⁰¹²³⁴-⁹][⁰¹²³⁴-⁹⁻˒,]{0,30}(?<!,)"
ENDS_SENTENCE = regex.compile(
    r"(?r)[\p{Sentence_Terminal}…។།][\p{Pe}\p{Pf}\"' ]{0,4}"
    rf"(?:{RAISED_MARK}|(?: ?\[[\w ,–-]{{1,20}}\]){{1,9}})?\Z"
)

# A DialogSum tag starts a line of its own wherever it stands.
_LINES = regex.compile(r"[^\s\x1c-\x1f](?:[^\n-\r\x1c-\x1f\x85\u2028\u2029#]++|#(?!Person\d+#:))*")
_PARAGRAPH_BREAK = regex.compile(r"(?:\r\n?+|\n)[^\S\r\n]*+[\r\n]|\u2029")
_PUNCTUATED = regex.compile(r"\p{Sentence_Terminal}(?!\d)")
_WIDE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
_DANGLING = regex.compile(r"(?r)(?:,|\w-|\b(?:the|an?|of|and|or|by|with|et al\.|Dr\.|Fig\.))\Z")
_WRAP_WIDTHS, _NARROW_WIDTHS = range(36, 133), range(16, 36)


def paragraphs(text: str) -> Iterator[list[Span]]:
    """The lines, without surrounding white space, of each run between blank lines."""
    start = 0
    for end in [*(gap.end() for gap in _PARAGRAPH_BREAK.finditer(text)), len(text)]:
        lines = [
            (line.start(), line.start() + len(line.group().rstrip()))
            for line in _LINES.finditer(text, start, end)
        ]
        if lines:
            yield lines
        start = end


def unwrap(text: str, lines: list[Span]) -> list[Span]:
    """One paragraph's speaker turns, list items and runs of hard-wrapped lines."""
    if len(lines) == 1:
        return lines
    texts = [text[start:end] for start, end in lines]
    tags = [SPEAKER.match(line) for line in texts]
    if all(tags):
        return lines
    is_dialogue = 2 * sum(map(bool, tags)) > len(lines)
    is_punctuated = bool(_PUNCTUATED.search(text, lines[0][0], lines[-1][1]))
    widths = [len(line) + len(_WIDE.findall(line)) for line in texts]
    margin = max(widths)
    # Narrow lines may be a list or a sign, unless one of them plainly goes on from the last.
    is_wrapped = margin in _WRAP_WIDTHS or (
        margin in _NARROW_WIDTHS
        and bool(ENDS_SENTENCE.search(texts[-1]))
        and not texts[0][0].islower()
        and any(line[0].islower() for line in texts)
    )

    def continues(i: int) -> bool:
        above, line, tag_above = texts[i - 1], texts[i], tags[i - 1]
        if BULLET.match(line):
            return False
        if ITEM_NUMBER.match(line):  # or a wrapped "as in paragraph\n(2) of this section"
            return above[-1].isalpha() and is_full(i) and not _closes_item(above, line)
        if tags[i] and (is_dialogue or not (line[0].islower() or _DANGLING.search(above))):
            return False
        if tag_above and tag_above.end() == len(above):
            return True
        if ENDS_SENTENCE.search(above):
            return is_full(i) or bool(_DANGLING.search(above))
        if is_punctuated or is_indented(i):
            return line[0].islower() or is_full(i) or bool(_DANGLING.search(above))
        return is_full(i) and not line[0].isupper()

    def is_indented(i: int) -> bool:
        """Whether line i hangs below a bullet."""
        return text[lines[i][0] - 1] in " \t" and bool(BULLET.match(text, runs[-1][0]))

    def is_full(i: int) -> bool:
        """Whether line i's first word would hardly have fitted on the line above."""
        first_word = min(len(texts[i].split(maxsplit=1)[0]), 20)
        return is_wrapped and widths[i - 1] + first_word >= 0.75 * margin

    runs = [lines[0]]
    for i in range(1, len(lines)):
        if continues(i):
            runs[-1] = (runs[-1][0], lines[i][1])
        else:
            runs.append(lines[i])
    return runs


def _closes_item(above: str, line: str) -> bool:
    return (
        above.endswith((" and", " or"))
        or bool(ITEM_NUMBER.match(above))
        or line.split(maxsplit=1)[-1][0].isupper()
    )
