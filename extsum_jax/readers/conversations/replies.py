"""Tells what a mail's sender wrote from its greeting, quotations and signature."""

from email.utils import parseaddr

import regex

from extsum_jax.readers.lines import BULLET, ITEM_NUMBER
from extsum_jax.readers.prose import is_prose

_FORWARD_MARK = regex.compile(
    r"(?i)[- ]*(?:begin )?(?:forwarded message|weitergeleitete nachricht|message transféré"
    r"|mensaje reenviado)[-: ]*"
)
_HISTORY_MARK = regex.compile(r"(?i)-{2,} ?(?:original|ursprüngliche|mensaje o|message d'o).*-{2,}")
_FROM = regex.compile(r"\*?(?:From|Von|De|Van|Da|Från|От|发件人) ?[:：]\*? *(.+)")
_HEADER = regex.compile(
    r"\*?(?:Sent|Date|To|Cc|Subject|Reply-To|Importance|Gesendet|Datum|An|Betreff|Envoyé|À|Objet"
    r"|Enviado(?: el)?|Fecha|Para|Asunto|Verzonden|Aan|Onderwerp|Inviato|Oggetto|Skickat|Till"
    r"|Отправлено|Кому|Тема|发送时间|收件人|主题) ?[:：]"
)
_WROTE = regex.compile(
    r"(?:\b(?:wrote|writes|a écrit|escribió|ha scritto|escreveu|napisał|написал\S*)|写道"
    r"|\b(?:schrieb|schreef|skrev) .{1,120}|@\S+>) ?[:：]$"
)
_DATE = regex.compile(r"\d\d?:\d\d|\b(?:19|20)\d\d\b|\d/\d\d?/\d")
_GREETING = regex.compile(
    r"(?i:hi|hello|hey|dear|good (?:morning|afternoon|evening)|hallo|liebe[rs]?|bonjour|hola)"
    r"(?: (?:\p{Lu}[\w.'-]*,?|all|team|everyone|there|both|folks|colleagues|and)){0,5} ?[,:!.]?"
    r"|\p{Lu}\w+,"
)
_CLOSING = regex.compile(
    r"(?i)(?:(?:(?:with )?(?:best|kind|warm|kindest) |thanks (?:and|&) )?(?:regards|wishes)|best"
    r"|all the best|cheers|(?:many )?thanks(?: again| in advance)?|thank you|(?:yours )?sincerely"
    r"|yours(?: truly| faithfully)?|(?:mit \w+|viele|beste|liebe) grü(?:ß|ss)en?"
    r"|(?:bien )?cordialement|(?:un )?saludos?)(?:[,.!]?|, (?-i:\p{Lu}\w+(?: \p{Lu}\w+)?))"
)
_ADVERTISEMENT = regex.compile(r"Sent from (?:my \w+|\p{Lu}\w+)(?: \w+){0,3}\.?|Get Outlook for .+")
_DISCLAIMER = regex.compile(
    r"(?i)\W*(?:confidentiality notice|disclaimer:|(?:the information .{0,20}in )?this (?:e-?mail"
    r"|message|communication)\b.{0,150}(?:privileged|intended (?:only|solely|.{0,40}"
    r"(?:addressee|recipient|individual|person|use of))))"
)
_PROSE = regex.compile(r"(?i:p\.? ?s\b)|(?: \p{Ll}+,?){4}|(?: \p{Ll}+){2}.*[.?!]$|\p{Lo}{12}")
_LONGEST_NAME = 300  # characters, with the address


def display_name(address: str) -> str:
    """ "Ana Example" for "Ana Example <ana@example.org>", or else the address."""
    name, bracket, _ = address[:_LONGEST_NAME].replace("[mailto:", "<").rpartition("<")
    if bracket and (name := name.strip("\"' ")):  # parseaddr would cut "Example, Ana" in two
        return name
    return next(filter(None, parseaddr(address[:_LONGEST_NAME])), "") if "@" in address else address


def unquote_forwarded(lines: list[str]) -> list[str]:
    """Some programs set a forwarded message as a quotation."""
    marks = (i for i, line in enumerate(lines) if _FORWARD_MARK.fullmatch(line.lstrip("> ")))
    start = next(marks, len(lines))
    rest = [line for line in lines[start + 1 :] if line.strip()]
    if not rest or not all(line.startswith(">") for line in rest):
        return lines
    return lines[:start] + [line.removeprefix(">").removeprefix(" ") for line in lines[start:]]


def authors(lines: list[str], sender: str, is_forward: bool) -> list[str | None]:
    """Who wrote each line, or None for a line to set aside.

    An earlier message below the sender's words is a quotation, unless it is being forwarded.
    """
    filled = [index for index, line in enumerate(lines) if line.strip()]
    texts = [lines[index].strip() for index in filled]
    is_forward = is_forward or any(map(_FORWARD_MARK.fullmatch, texts))
    end = _history_start(texts)
    found: list[str | None] = [sender if own else None for own in _own_lines(texts[:end], sender)]
    if is_forward:
        start = _headers_end(texts, end)
        named = next(filter(None, map(_FROM.match, texts[end:start])), None)
        author = display_name(named[1]) if named else ""
        body = texts[start : start + _history_start(texts[start:])]
        found += [None] * (start - end)
        found += [author if own else None for own in _own_lines(body, author)]
    by_line = dict(zip(filled, found + [None] * len(texts), strict=False))
    result: list[str | None] = []
    for index in range(len(lines)):  # a blank line goes with the line above
        result.append(by_line.get(index, result[-1] if result else None))
    return result


def _history_start(lines: list[str]) -> int:
    """Where an earlier message starts that has no ">" before its lines."""
    for index, line in enumerate(lines):
        below = lines[index + 1 : index + 4]
        if _HISTORY_MARK.fullmatch(line) or _FORWARD_MARK.fullmatch(line):
            return index
        if index and _FROM.match(line):
            block = "\n".join([line, *below])
            # A journey has a From, a To and a Date too, but no address, clock or further header.
            if len(_HEADER.findall(block)) + bool(regex.search(r"@|\d:\d\d", block)) > 2:
                return index
        if _introduces(line) and _DATE.search(line) and "@" in line and not _is_quoted(below):
            return index
    return len(lines)


def _headers_end(lines: list[str], start: int) -> int:
    patterns = (_HISTORY_MARK, _FORWARD_MARK, _FROM, _HEADER)
    for index in range(start, len(lines)):
        is_wrapped = "@" in lines[index] and lines[index].endswith((">", ",", ";"))
        if not (is_wrapped or any(pattern.match(lines[index]) for pattern in patterns)):
            return index
    return len(lines)


def _own_lines(lines: list[str], sender: str) -> list[bool]:
    names = {sender, *sender.replace(",", "").split()}
    own: list[bool] = []
    in_signature = after_closing = False
    for index, line in enumerate(lines):
        below = lines[index + 1 : index + 3]
        if line.startswith(">"):
            in_signature = False
        elif line == "--":  # before a sentence, it only divides the text
            in_signature = in_signature or not (below and is_prose(below[0]))
        elif _DISCLAIMER.match(" ".join([line, *below])[:300]):
            in_signature = True
        if _PROSE.search(line[:300]) or BULLET.match(line) or ITEM_NUMBER.match(line):
            after_closing = False
        if any(own[-20:]) and (_CLOSING.fullmatch(line) or line.lstrip("-– ") in names):
            after_closing = True
        is_wrapped = (
            _DATE.search(line) and line[-1] not in ".?!" and below and _introduces(below[0])
        )
        own.append(
            not (
                in_signature
                or after_closing
                or line.startswith(">")
                or (_introduces(line) and _is_quoted(below))
                or (is_wrapped and _is_quoted(below[1:]) and not _DATE.search(below[0]))
                or (index == 0 and below and _GREETING.fullmatch(line))
                or _ADVERTISEMENT.fullmatch(line)
            )
        )
    return own


def _introduces(line: str) -> bool:
    """Whether the line says who wrote a quotation."""
    return len(line) < _LONGEST_NAME and bool(_WROTE.search(line))


def _is_quoted(lines: list[str]) -> bool:
    return bool(lines) and lines[0].startswith(">")
