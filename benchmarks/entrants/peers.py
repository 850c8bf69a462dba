"""The peers' side of speed.py, run in their own venv. Each imports only what it needs."""

import re
from functools import cache
from importlib import import_module
from typing import Any

from serving import serve

Paper = dict[str, list[str]]
SENTENCES = 7


class LexRank:
    """As in sumy's README, helped by a cached stemmer and a faster tokenizer than NLTK's."""

    to_words = staticmethod(re.compile(r"[^\W\d_]+").findall)

    def __init__(self) -> None:
        from sumy.nlp.stemmers import Stemmer
        from sumy.summarizers.lex_rank import LexRankSummarizer
        from sumy.utils import get_stop_words

        self.model = LexRankSummarizer(cache(Stemmer("english")))
        self.model.stop_words = get_stop_words("english")

    def summarize(self, papers: list[Paper]) -> list[list[int]]:
        from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence

        summaries = []
        for paper in papers:
            sentences = [Sentence(text, self) for text in paper["text"]]
            chosen = self.model(ObjectDocumentModel([Paragraph(sentences)]), SENTENCES)
            summaries.append(list(map(sentences.index, chosen)))
        return summaries


class Miller:
    def __init__(self, remember: bool = False) -> None:
        import numpy as np
        from summarizer import Summarizer
        from transformers import AutoModel, AutoTokenizer

        name = "google-bert/bert-base-uncased"
        self.model = Summarizer(
            custom_model=AutoModel.from_pretrained(name, output_hidden_states=True),
            custom_tokenizer=AutoTokenizer.from_pretrained(name),
        )
        if remember:  # it encodes one sentence at a time, so this changes no result
            encode = self.model.model
            vector = cache(lambda text: encode([text])[0])
            self.model.model = lambda texts: np.array(list(map(vector, texts)))

    def extract(self, jobs: list[tuple[str | list[str], int]]) -> list[list[str]]:
        """Summaries of so many sentences. A text is split by the package's own splitter."""
        summaries = []
        for text, count in jobs:
            if isinstance(text, str):
                summaries.append(self.model(text, num_sentences=count, return_as_list=True))
            else:
                kept = self._of_usual_length(text)
                summaries.append(kept and self.model.cluster_runner(kept, num_sentences=count)[0])
        return summaries

    @staticmethod
    def _of_usual_length(sentences: list[str]) -> list[str]:
        return [text for text in sentences if 40 < len(text) < 600]  # its own limits

    def summarize(self, papers: list[Paper]) -> list[list[int]]:
        summaries = []
        for paper in papers:
            kept = self._of_usual_length(paper["text"])
            chosen, _ = self.model.cluster_runner(kept, num_sentences=SENTENCES)
            summaries.append(list(map(paper["text"].index, chosen)))
        return summaries


class CrossEncoder:
    """At its best on a CPU: batches of like length, in bfloat16 where that is native."""

    def __init__(self) -> None:
        import torch
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        name = "cross-encoder/ms-marco-MiniLM-L6-v2"
        dtype = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForSequenceClassification.from_pretrained(name, dtype=dtype)
        torch.set_grad_enabled(False)

    def answer(self, jobs: list[dict[str, Any]]) -> list[list[int]]:
        """Each text's sentences, best first."""
        return [self._ranking(job["query"], job["text"]) for job in jobs]

    def _ranking(self, query: str, texts: list[str]) -> list[int]:
        distinct, scores = sorted(set(texts), key=len), {}
        for start in range(0, len(distinct), 32):
            batch = distinct[start : start + 32]
            inputs = self.tokenizer(
                [query] * len(batch), batch, padding=True, truncation=True, return_tensors="pt"
            )
            scores |= dict(zip(batch, self.model(**inputs).logits[:, 0].tolist(), strict=True))
        return sorted(map(texts.index, distinct), key=lambda index: -scores[texts[index]])


class Rouge:
    def __init__(self, package: str) -> None:
        scorer = import_module(f"{package}.rouge_scorer").RougeScorer
        self.ngrams = scorer(["rouge1", "rouge2"], use_stemmer=True)
        self.all = scorer(["rouge1", "rouge2", "rougeL", "rougeLsum"], use_stemmer=True)

    def label(self, papers: list[Paper]) -> list[list[int]]:
        return [self._extract(paper["text"], " ".join(paper["summary"])) for paper in papers]

    def score(self, papers: list[Paper]) -> list[list[float]]:
        found = [self.all.score("\n".join(p["summary"]), "\n".join(p["text"])) for p in papers]
        return [[100 * score.fmeasure for score in scores.values()] for scores in found]

    def _extract(self, texts: list[str], reference: str) -> list[int]:
        chosen, best = [], 0.0
        while others := [index for index in range(len(texts)) if index not in chosen]:
            extracts = [" ".join(texts[i] for i in sorted([*chosen, new])) for new in others]
            scores = self.ngrams.score_batch([reference] * len(extracts), extracts)
            sums = [score["rouge1"].fmeasure + score["rouge2"].fmeasure for score in scores]
            if max(sums) <= best:
                break
            best = max(sums)
            chosen.append(others[sums.index(best)])
        return chosen


def bertsum(**options: Any) -> Any:
    return import_module("torch_bertsum").TorchBertsum(**options)


if __name__ == "__main__":
    serve(
        {
            "bertsum": bertsum,
            "lexrank": LexRank,
            "miller": Miller,
            "rouge": Rouge,
            "cross": CrossEncoder,
        }
    )
