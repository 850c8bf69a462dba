"""The words that say what a text is about."""

from extsum_jax.rouge.words import WordTokenizer, stem_word

_FUNCTION_WORDS = frozenset(
    """a about after all also am an and any are as at be been before being between both but by can
    could d did do does doing during each for from had has have having he her here hers him his how
    i if in into is it its ll m me my of on or our out over re s she should so some such t than that
    the their them then there these they this those through to under up ve was we were what when
    where which while who whom whose why will with would you your""".split()  # noqa: SIM905
)
_TOKENIZER = WordTokenizer(stem=False, any_script=True)


def content_words(text: str) -> list[str]:
    """The text's stems in any script, less English function words."""
    return [stem_word(word) for word in _TOKENIZER.tokenize(text) if word not in _FUNCTION_WORDS]
