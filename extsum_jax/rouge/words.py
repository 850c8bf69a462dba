"""The words that ROUGE counts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from string import ascii_letters, ascii_lowercase, digits

import regex
from rouge_score_rs.tokenizers import DefaultTokenizer

from extsum_jax.document import Document

# Every byte but a-z and 0-9 becomes a space, which is several times faster than a pattern.
_ASCII_WORDS = bytes(b if chr(b) in ascii_lowercase + digits else ord(" ") for b in range(256))
# Scripts written without spaces are counted by character, as is usual for ROUGE on Chinese.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
UNSPACED_LETTER = regex.compile(rf"[[{_UNSPACED}]&&[\p{{L}}\p{{N}}]]\p{{M}}*", regex.V1)
_REST_OF_RUN = re.compile(r"[^\W_]\S*")  # from its first letter or digit
_ANY_WORD = regex.compile(
    rf"{UNSPACED_LETTER.pattern}|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+", regex.V1
)
_LETTERS = regex.compile(r"\p{L}+")
_ASCII = bytes(range(128))
_ASCII_NON_LETTERS = _ASCII.translate(None, ascii_letters.encode())
# English with accented names or Greek formulas stays well below this share of letters.
_OTHER_LETTER_SHARE = 0.1
_stems_in = DefaultTokenizer(use_stemmer=True).tokenize


@dataclass(frozen=True)
class WordTokenizer:
    """Gives exactly rouge-score's tokens, faster; `any_script` also keeps non-ASCII words."""

    stem: bool = True
    any_script: bool = False

    def tokenize(self, text: str) -> list[str]:
        if self.any_script:
            words = _ANY_WORD.findall(text.lower())
        else:
            words = text.lower().encode("ascii", "replace").translate(_ASCII_WORDS).decode().split()
        return self.stems(words) if self.stem else words

    def stems(self, words: Iterable[str]) -> list[str]:
        return list(map(stem_word, words) if self.stem else words)


def tokenizer_for(document: Document, stem: bool = True) -> WordTokenizer:
    """rouge-score's tokenizer, unless it would drop much of the document or a whole reference."""
    references = [" ".join(reference) for reference in document.references]
    share = _other_letter_share(" ".join([document.source, *references]))
    unreadable = any(_other_letter_share(reference) > 0.5 for reference in references)
    return WordTokenizer(stem, unreadable or share > _OTHER_LETTER_SHARE)


def _other_letter_share(text: str) -> float:
    if text.isascii():
        return 0
    beyond_ascii = text.encode(errors="ignore").translate(None, _ASCII).decode()
    other = sum(map(len, _LETTERS.findall(beyond_ascii)))
    letters = text.encode("ascii", "ignore").translate(None, _ASCII_NON_LETTERS)
    return other and other / (other + len(letters))


@lru_cache(maxsize=1 << 17)
def stem_word(word: str) -> str:
    return _stems_in(word)[0] if len(word) > 3 and word.isascii() else word


def count_words(text: str) -> int:
    """Length as `--words` means it: runs between spaces that hold a word; unspaced characters."""
    spaced, characters = (text, 0) if text.isascii() else UNSPACED_LETTER.subn(" ", text)
    return characters + len(_REST_OF_RUN.findall(spaced))
