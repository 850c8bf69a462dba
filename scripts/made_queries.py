"""Queries and their answers, made from documents that have only a summary."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import log

from extsum_jax.document import Document
from extsum_jax.rouge.words import WordTokenizer, stem_word

_WORDS = WordTokenizer(stem=False, any_script=True)
_QUESTIONS = (
    *("What does it say about {}?", "Summarize the discussion of {}.", "What about the {}?"),
    *("What are the {}?", "How does {} work?", "Tell me about {}", "When can there be {}?"),
    *("Who is responsible for {}?", "What happens with {}, and why?", "Is there any {}?"),
)
_COMMON = 0.3  # a word in this share of a corpus's documents names no topic
_FEWEST_WORDS = 12  # of an answer


def with_queries(documents: Sequence[Document], is_english: bool) -> Iterator[Document]:
    """Each document with one query, and the part of its summary or text that answers it."""
    spread = Counter(stem for each in documents for stem in _stems(" ".join(each.texts)))
    rarity = {stem: max(0, log(_COMMON * len(documents) / count)) for stem, count in spread.items()}
    for document in documents:
        draw = random.Random(document.id)
        for maker in draw.choices((_from_summary, _from_heading, _from_passage), (5, 3, 2), k=6):
            query, answer = maker(document, rarity, draw)
            if query and len(" ".join(answer).split()) >= _FEWEST_WORDS:
                if is_english and draw.random() < 0.5:
                    query = draw.choice(_QUESTIONS).format(query)
                yield replace(document, query=query, references=(tuple(answer),), labels=None)
                break


def _from_summary(
    document: Document, rarity: dict[str, float], draw: random.Random
) -> tuple[str, list[str]]:
    """Keywords of one of the summary's sentences; all that hold most of them are the answer."""
    summary = document.references[0]
    keywords = _keywords(draw.choice(summary), document, rarity, draw)
    wanted = _stems(keywords)
    answer = [text for text in summary if 2 * len(wanted & _stems(text)) > len(wanted)]
    return keywords, answer if len(answer) < len(summary) else []


def _from_heading(
    document: Document, rarity: dict[str, float], draw: random.Random
) -> tuple[str, list[str]]:
    """A heading, and the summary's sentences that are nearest to a sentence under it."""
    stems = [_stems(text) for text in document.texts]
    answers: dict[str, list[str]] = {}
    for text in document.references[0]:
        own = _stems(text)
        nearness = [
            sum(0.3 + rarity.get(stem, 0) for stem in sorted(own & each)) / (len(each) + 10) ** 0.5
            for each in stems
        ]
        section = document.sentences[nearness.index(max(nearness))].section or ""
        words = [word for word in _WORDS.tokenize(section) if word.isalpha() and word != "sec"]
        answers.setdefault(" ".join(words), []).append(text)
    return draw.choice(list(answers.items())) if len(answers) > 1 else ("", [])


def _from_passage(
    document: Document, rarity: dict[str, float], draw: random.Random
) -> tuple[str, list[str]]:
    """People also ask about details that no summary holds."""
    start = draw.randrange(len(document.sentences))
    passage = document.texts[start : start + draw.randint(2, 4)]
    return _keywords(" ".join(passage), document, rarity, draw), passage


def _keywords(text: str, document: Document, rarity: dict[str, float], draw: random.Random) -> str:
    """A few words that are rare in the corpus, and neither absent from nor all over the text."""
    words = [word for word in _WORDS.tokenize(text) if word.isalpha()]
    spread = Counter(stem for each in document.texts for stem in _stems(each))
    weights = [
        min(rarity.get(stem, 1), 2) * min(spread[stem] + 0.3, 3) / (1 + spread[stem] / 8)
        for stem in map(stem_word, words)
    ]
    if not any(weights):
        return ""
    places = sorted(set(draw.choices(range(len(words)), weights, k=draw.choice((1, 2, 2, 3, 4)))))
    return " ".join(dict.fromkeys(words[place] for place in places))


def _stems(text: str) -> set[str]:
    return set(map(stem_word, _WORDS.tokenize(text)))
