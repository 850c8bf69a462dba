"""Which sentences a reader would accept in a summary."""

from functools import lru_cache
from statistics import median
from string import ascii_letters

import numpy as np
import regex

from extsum_jax.document import Document
from extsum_jax.readers.apparatus import statement_titles
from extsum_jax.readers.sections import section_name

# A short line is a heading or a label among long sentences, but ordinary in a conversation.
_FEWEST_WORDS, _ENOUGH_WORDS, _SHARE_OF_MEDIAN = 4, 9, 0.45
_MOST_DEBRIS = 0.6  # pieces for each word; a sentence of statistics stays below it
_SHORTEST_UNFINISHED = 12  # words
# The first group is a word. All else is debris: a formula, a number, a lone letter.
_PIECE = regex.compile(
    r"@x\w+|\\\p{L}+|\p{N}[\p{N}.,]*|[\^_{}|]"
    r"|([\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]|\p{L}[\p{L}\p{M}'’]+\d*|[aAiI])|\p{L}"
)
# What that pattern does not tell apart is made the same, which leaves few runs to remember.
_LETTERS = bytes(letter for letter in ascii_letters.encode() if letter not in b"aAiIx")
_ALIKE = bytes.maketrans(_LETTERS + b"AiI123456789", b"b" * len(_LETTERS) + b"aaa000000000")
_STOP = regex.compile(r"[\p{Sentence_Terminal}…][\s\p{Pe}\p{Pf}\"'\p{N}⁻,\[\-–]{0,20}$")
_INNER_STOP = regex.compile(r"\p{Sentence_Terminal}\s")
# The tail of a sentence, an aside in brackets, a later item of a list, or a caption.
_BAD_START = regex.compile(
    r"(?i)\s*([,;:.)\]}=+&|_^]|\([^()]*\)\W*$|(second|third|fourth|fifth)(ly)? ?,"
    r"|(in )?(table|fig|figure|appendix)\W+(\d|fig|tab|[a-z]\b))"
)
# It sends the reader to something that the summary does not hold.
_POINTER = regex.compile(r"[/\d](?<=(?i:https?://|(ed in|\bsee) (section|appendix) \d))")
_GLOSSARY = regex.compile(r"definitions( and interpretation)?|defined terms|glossary( of terms)?")
_LOWER_CASE_WORD = regex.compile(r"\b(?!(?:an?|and|for|in|of|on|the|to|with)\b)\p{Ll}|\p{Lo}")
_CAPITALIZED_WORD = regex.compile(r"\p{Lu}\p{Ll}")
_LOWER_CASE_START = regex.compile(r"\p{Ll}+\b")


def readable_sentences(document: Document) -> np.ndarray:
    """False for fragments, headings, boilerplate and formula debris: [sentences]."""
    texts = document.texts

    def having(pattern: regex.Pattern[str], at_start: bool = False) -> np.ndarray:
        return np.array(list(map(bool, map(pattern.match if at_start else pattern.search, texts))))

    shapes = (text.encode(errors="replace").translate(_ALIKE) for text in texts)
    kinds = ["".join(map(_piece_kinds, shape.split())) for shape in shapes]
    words, debris = np.array([[each.count(kind) for each in kinds] for kind in "wd"])
    usual = median(words.tolist())
    fewest = min(max(_SHARE_OF_MEDIAN * usual, _FEWEST_WORDS), _ENOUGH_WORDS)
    if any(sentence.time for sentence in document.sentences):  # half of all talk is filler
        fewest = max(fewest, usual)
    readable = (words >= fewest) & (debris <= _MOST_DEBRIS * words)
    readable &= ~having(_BAD_START, at_start=True) & ~having(_POINTER)
    readable &= [not _is_title(text) for text in texts]
    sections = [sentence.section or "" for sentence in document.sentences]
    back_matter = statement_titles(list(dict.fromkeys(sections)))
    back_matter |= {name for name in set(sections) if _GLOSSARY.fullmatch(section_name(name))}
    if not document.query:  # which may ask for just these
        readable &= [section not in back_matter for section in sections]

    # Chats, slides and some scripts do without full stops or capitals; there they mean nothing.
    stopped = np.array([bool(_STOP.search(text[-24:])) for text in texts])
    if stopped.sum() / len(texts) >= 0.6:
        # A ready-split corpus may break a line early in the next sentence; it is still of use.
        for index in (readable & ~stopped).nonzero()[0]:
            is_long = words[index] >= _SHORTEST_UNFINISHED
            readable[index] = is_long and bool(_INNER_STOP.search(texts[index]))
    lower = having(_LOWER_CASE_START, at_start=True)
    return readable & ~lower if lower.sum() / len(texts) <= 0.15 else readable


@lru_cache(maxsize=1 << 16)
def _piece_kinds(run: bytes) -> str:
    """A w for each word and a d for each piece of debris in a run of text between spaces."""
    return "".join(["w" if word else "d" for word in _PIECE.findall(run.decode())])


def _is_title(text: str) -> bool:
    return not _LOWER_CASE_WORD.search(text) and len(_CAPITALIZED_WORD.findall(text)) >= 3
