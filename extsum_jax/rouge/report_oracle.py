"""The oracle that the BERTSUM report scores against: greedy on the mean of ROUGE-1 and ROUGE-L."""

from collections.abc import Sequence

from rouge_score_rs.rouge_scorer import RougeScorer

from extsum_jax.document import Document
from extsum_jax.rouge.words import tokenizer_for

_SHORTEST = 10  # characters


def report_extract(document: Document, reference: Sequence[str], limit: int) -> list[int]:
    """At most `limit` sentences, in document order."""
    tokenize = tokenizer_for(document).tokenize
    target = tokenize(" ".join(reference))
    # Words of any script become numbers, which the scorer's own tokenizer keeps.
    codes = {word: str(code) for code, word in enumerate(dict.fromkeys(target))}
    wanted, scorer = " ".join(map(codes.__getitem__, target)), RougeScorer(["rouge1", "rougeL"])
    words = {i: tokenize(text) for i, text in enumerate(document.texts) if len(text) >= _SHORTEST}
    shared = {i: " ".join(filter(None, map(codes.get, sentence))) for i, sentence in words.items()}

    def score(indices: list[int]) -> float:
        found = scorer.score(wanted, " ".join(shared[index] for index in sorted(indices)))
        # Whole numbers, so that equal extracts tie exactly.
        hits = round((found["rouge1"].recall + found["rougeL"].recall) * len(target))
        return hits / (len(target) + sum(len(words[index]) for index in indices))

    chosen: list[int] = []
    candidates, best = [index for index in shared if shared[index]], 0.0
    while candidates and len(chosen) < limit:
        scores = [score([*chosen, index]) for index in candidates]
        if max(scores) <= best:
            break
        best = max(scores)
        chosen.append(candidates.pop(scores.index(best)))
    return sorted(chosen)
