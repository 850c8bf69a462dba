"""BERTSUM in PyTorch and transformers: as PreSumm runs it, or as fast as we could make it."""

import ctypes
from collections.abc import Iterator

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

Chunk = dict[str, list[float]]  # `sentence` is the sentence's index at each [CLS], else -1
_BATCH_TOKENS = 2048  # small batches stay in the CPU's cache


class TorchBertsum:
    def __init__(
        self, encoder: str, tuned: bool, precision: str, rate: float = 1e-5, length: int = 512
    ) -> None:
        torch.manual_seed(0)
        if tuned:  # glibc keeps freed memory, as it does for us
            for option, value in ((-4, 0), (-1, -1)):
                ctypes.CDLL(None).mallopt(option, value)
        self.tuned, self.rounds = tuned, precision == "bfloat16"
        self.tokenizer = AutoTokenizer.from_pretrained(encoder, add_prefix_space=True)
        self.length, attention = length, "sdpa" if tuned else "eager"
        self.bert = AutoModel.from_pretrained(encoder, attn_implementation=attention)
        self.bert.pooler = None
        self.head = torch.nn.Linear(self.bert.config.hidden_size, 1)
        kernel = np.random.default_rng(0).normal(0, 0.02, self.head.weight.shape)
        self.head.load_state_dict({"weight": torch.tensor(kernel), "bias": torch.zeros(1)})
        self.parameters = [*self.bert.parameters(), *self.head.parameters()]
        self.optimizer = torch.optim.AdamW(self.parameters, rate, eps=1e-6, fused=tuned)

    def train(self, steps: list[list[Chunk]]) -> None:
        self.bert.train()
        for chunks in steps:
            for batch in self._batches(chunks):
                is_cls = _padded(batch, "sentence", -1) >= 0
                losses = torch.nn.functional.binary_cross_entropy_with_logits(
                    self._logits(batch), _padded(batch, "labels").float(), reduction="none"
                )
                ((losses * is_cls).sum(1) / is_cls.sum(1) / len(chunks)).sum().backward()
            torch.nn.utils.clip_grad_norm_(self.parameters, 1.0)
            self.optimizer.step()
            self.optimizer.zero_grad()

    def summarize(self, papers: list[dict[str, list[str]]]) -> list[list[int]]:
        self.bert.eval()
        if self.rounds and not self.optimizer.state:  # faster than autocast, if never trained
            self.bert.bfloat16()
        scores = np.zeros(sum(len(paper["text"]) for paper in papers))
        starts = np.cumsum([0, *(len(paper["text"]) for paper in papers)])
        chunks = [c for p, at in zip(papers, starts, strict=False) for c in self._chunks(p, at)]
        with torch.inference_mode():
            for batch in self._batches(chunks):
                sentence = _padded(batch, "sentence", -1)
                scores[sentence[sentence >= 0].numpy()] = self._logits(batch)[sentence >= 0].numpy()
        return [np.argsort(-own)[:7].tolist() for own in np.split(scores, starts[1:-1])]

    def _logits(self, batch: list[Chunk]) -> torch.Tensor:
        """[chunks, tokens]"""
        mask = _padded(batch, "types", -1) >= 0
        is_bert = self.bert.config.model_type == "bert"
        types = {"token_type_ids": _padded(batch, "types")} if is_bert else {}
        mixed = self.rounds and self.bert.dtype == torch.float32
        with torch.autocast("cpu", torch.bfloat16, enabled=mixed):
            outputs = self.bert(_padded(batch, "tokens"), mask, **types)
        return self.head(outputs.last_hidden_state.float())[..., 0]

    def _batches(self, chunks: list[Chunk]) -> Iterator[list[Chunk]]:
        rest = sorted(chunks, key=lambda chunk: -len(chunk["tokens"]))
        while rest:
            size = max(1, _BATCH_TOKENS // len(rest[0]["tokens"])) if self.tuned else len(rest)
            yield rest[:size]
            rest = rest[size:]

    def _chunks(self, paper: dict[str, list[str]], first: int) -> list[Chunk]:
        chunks: list[Chunk] = []
        for index, ids in enumerate(self.tokenizer(paper["text"], truncation=True).input_ids):
            if not chunks or len(chunks[-1]["tokens"]) + len(ids) > self.length:
                chunks.append({"tokens": [], "types": [], "sentence": []})
            chunk = chunks[-1]
            chunk["tokens"] += ids
            chunk["types"] += [1 - chunk["types"][-1] if chunk["types"] else 0] * len(ids)
            chunk["sentence"] += [first + index] + [-1] * (len(ids) - 1)
        return chunks


def _padded(batch: list[Chunk], name: str, value: int = 0) -> torch.Tensor:
    rows = [torch.tensor(chunk[name]) for chunk in batch]
    return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=value)
