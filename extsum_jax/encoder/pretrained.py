"""Pretrained encoders: their architecture, their parameters and their tokenizer."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from flax.traverse_util import unflatten_dict
from tokenizers.implementations import BertWordPieceTokenizer

from extsum_jax.batching.vocabulary import Vocabulary
from extsum_jax.encoder.architectures.catalog import ARCHITECTURES, MODEL_TYPES
from extsum_jax.encoder.weights import Weights, read_json
from extsum_jax.errors import InputError
from extsum_jax.system.hub import model_folder

# After an architecture's own, these turn PyTorch's names for parameters into Flax's.
_RENAMES = (
    (r"(LayerNorm|_norm)\.(gamma|weight)$", r"\1.scale"),
    (r"LayerNorm\.beta$", "LayerNorm.bias"),
    (r"_embeddings\.weight$", "_embeddings.embedding"),
    (r"\.weight$", ".kernel"),
)
_WORDS = "embeddings.word_embeddings.embedding"
_TYPES = "embeddings.token_type_embeddings.embedding"


class Pretrained:
    """An encoder named by hub id or folder, cut to its first `layers` unless that is 0."""

    def __init__(self, name: str, layers: int = 0) -> None:
        self._name = name
        settings = read_json(_settings_folder(name) / "config.json")
        model_type = settings.setdefault("model_type", "bert")
        if model_type not in MODEL_TYPES:
            raise InputError(
                f"{name}: the {model_type} architecture is not supported. "
                f"Choose an encoder of one of these types: {', '.join(MODEL_TYPES)}."
            )
        self._design = ARCHITECTURES[MODEL_TYPES[model_type]]
        try:
            whole = self._design.architecture(settings)
        except KeyError as error:
            raise InputError(f"{name}: config.json lacks {error.args[0]}") from error
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        if not 0 <= layers <= whole.layers:
            raise InputError(f"encoder.layers is {layers}, but {name} has {whole.layers}")
        self.architecture = replace(whole, layers=layers or whole.layers)
        self._weights = Weights(name)
        self._stored_names = {
            ours: stored for stored in self._weights.names if (ours := self._used_as(stored))
        }
        if _WORDS not in self._stored_names:
            raise InputError(f"{name} does not hold an encoder's weights under transformers' names")

    def vocabulary(self) -> Vocabulary:
        return pretrained_vocabulary(self._name)

    def params(self) -> dict[str, Any]:
        """The encoder's float32 parameters. Poolers and task heads are left behind."""
        tensors = {}
        for name, stored in self._stored_names.items():
            tensor = self._weights.read(stored).astype(np.float32, copy=False)
            tensors[name] = tensor.T.copy() if name.endswith("kernel") else tensor
        # Where the checkpoint cannot tell sentence A from B, both start alike and learn to differ.
        types = tensors.get(_TYPES, np.zeros_like(tensors[_WORDS][:1]))
        tensors[_TYPES] = types[[0, min(1, len(types) - 1)]]
        return unflatten_dict(self._design.adapted(tensors, self.architecture), sep=".")

    def _used_as(self, name: str) -> str | None:
        """Our name for a stored tensor, if the encoder uses it."""
        for pattern, replacement in (*self._design.RENAMES, *_RENAMES):
            name = re.sub(pattern, replacement, name)
        if name.startswith("encoder.layer."):
            return name if int(name.split(".")[2]) < self.architecture.layers else None
        return name if name.startswith(self._design.PARTS) and not name.endswith("_ids") else None


def pretrained_vocabulary(name: str) -> Vocabulary:
    """An encoder's tokenizer, without fetching its weights."""
    folder = _settings_folder(name)
    if (folder / "tokenizer.json").is_file():
        settings = read_json(folder / "tokenizer.json")
        # Sentences are encoded one by one, but RoBERTa has seen each after a space.
        if (settings.get("pre_tokenizer") or {}).get("type") == "ByteLevel":
            settings["pre_tokenizer"]["add_prefix_space"] = True
            settings["post_processor"] = _trimming_offsets(settings["post_processor"])
        return Vocabulary(json.dumps(settings, ensure_ascii=False))
    if not (folder / "vocab.txt").is_file():
        raise InputError(f"{name} has neither tokenizer.json nor vocab.txt")
    settings_file = folder / "tokenizer_config.json"
    settings = read_json(settings_file) if settings_file.is_file() else {}
    words = (folder / "vocab.txt").read_text("utf-8").split()
    is_cased = any(word.isalpha() and word.isascii() and word.istitle() for word in words)
    tokenizer = BertWordPieceTokenizer.from_file(
        str(folder / "vocab.txt"),
        lowercase=settings.get("do_lower_case", not is_cased),
        strip_accents=settings.get("strip_accents"),
        handle_chinese_chars=settings.get("tokenize_chinese_chars", True),
    )
    return Vocabulary(tokenizer.to_str())


def _trimming_offsets(processor: dict[str, Any]) -> dict[str, Any]:
    """A byte-level tokenizer's post-processor that leaves a word's space out of its offsets."""
    trimming = {"add_prefix_space": True, "trim_offsets": True}
    if "trim_offsets" in processor:
        return processor | trimming
    return {"type": "Sequence", "processors": [{"type": "ByteLevel"} | trimming, processor]}


def _settings_folder(name: str) -> Path:
    tokenizers = ["tokenizer.json", "vocab.txt"]
    return model_folder(name, ["tokenizer_config.json"], ["config.json"], tokenizers)
