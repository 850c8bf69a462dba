"""Pretrained encoders, read from safetensors into the parameter tree of a plain BERT."""

import json
import re
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (lets NumPy read bfloat16 checkpoints)
import numpy as np
from flax.traverse_util import unflatten_dict
from safetensors import SafetensorError, safe_open
from tokenizers.implementations import BertWordPieceTokenizer

from extsum_jax.batching.vocabulary import Vocabulary
from extsum_jax.encoder.architecture import Architecture
from extsum_jax.errors import InputError
from extsum_jax.system.hub import model_folder

FAMILIES = ("bert", "distilbert", "roberta", "xlm-roberta")
_NEEDED_SETTINGS = (
    *("vocab_size", "hidden_size", "num_hidden_layers", "num_attention_heads"),
    *("intermediate_size", "max_position_embeddings"),
)
_DISTILBERT_SETTINGS = {
    "dim": "hidden_size",
    "n_layers": "num_hidden_layers",
    "n_heads": "num_attention_heads",
    "hidden_dim": "intermediate_size",
    "activation": "hidden_act",
}
# Applied in order, these turn any supported checkpoint's tensor names into FlaxBertModel's.
_RENAMES = (
    (r"^(bert|distilbert|roberta)\.", ""),
    (r"^transformer\.", "encoder."),
    (r"q_lin", "self.query"),
    (r"k_lin", "self.key"),
    (r"v_lin", "self.value"),
    (r"out_lin", "output.dense"),
    (r"sa_layer_norm", "attention.output.LayerNorm"),
    (r"ffn\.lin1", "intermediate.dense"),
    (r"ffn\.lin2", "output.dense"),
    (r"output_layer_norm", "output.LayerNorm"),
    (r"LayerNorm\.(gamma|weight)$", "LayerNorm.scale"),
    (r"LayerNorm\.beta$", "LayerNorm.bias"),
    (r"_embeddings\.weight$", "_embeddings.embedding"),
    (r"\.weight$", ".kernel"),
)
_TYPES = "embeddings.token_type_embeddings.embedding"
_POSITIONS = "embeddings.position_embeddings.embedding"


class Pretrained:
    """An encoder named by hub id or folder, cut to its first `layers` unless that is 0."""

    def __init__(self, name: str, layers: int = 0) -> None:
        self._name = name
        settings = {
            _DISTILBERT_SETTINGS.get(key, key): value
            for key, value in _read_json(_settings_folder(name) / "config.json").items()
        }
        family = settings.get("model_type", "bert")
        kind = (
            settings.get("hidden_act", "gelu"),
            settings.get("position_embedding_type", "absolute"),
        )
        if family not in FAMILIES or kind != ("gelu", "absolute"):
            detail = f" with {kind[0]} and {kind[1]} positions" if family in FAMILIES else ""
            raise InputError(
                f"{name}: the {family} architecture{detail} is not supported. "
                f"Choose an encoder of one of these types: {', '.join(FAMILIES)}."
            )
        if missing := [key for key in _NEEDED_SETTINGS if key not in settings]:
            raise InputError(f"{name}: config.json lacks {', '.join(missing)}")
        if not 0 <= layers <= settings["num_hidden_layers"]:
            raise InputError(
                f"encoder.layers is {layers}, but {name} has {settings['num_hidden_layers']}"
            )
        # The RoBERTa family numbers its positions from just after the padding token's id.
        self._first_position = settings.get("pad_token_id", 1) + 1 if "roberta" in family else 0
        self.architecture = Architecture(
            vocabulary_size=settings["vocab_size"],
            width=settings["hidden_size"],
            layers=layers or settings["num_hidden_layers"],
            heads=settings["num_attention_heads"],
            feed_forward=settings["intermediate_size"],
            positions=settings["max_position_embeddings"] - self._first_position,
            epsilon=settings.get("layer_norm_eps", 1e-12),
        )
        self._weights = model_folder(name, [], ["model.safetensors"]) / "model.safetensors"
        self._stored_names = self._find_tensors()

    def vocabulary(self) -> Vocabulary:
        return pretrained_vocabulary(self._name)

    def params(self) -> dict[str, Any]:
        """The encoder's float32 parameters. Poolers and task heads are left behind."""
        tensors = {}
        with safe_open(self._weights, "np") as file:
            for name, stored in self._stored_names.items():
                tensor = file.get_tensor(stored).astype(np.float32, copy=False)
                tensors[name] = tensor.T.copy() if name.endswith("kernel") else tensor
        tensors[_POSITIONS] = tensors[_POSITIONS][self._first_position :]
        # Where the checkpoint cannot tell sentence A from B, both start alike and learn to differ.
        types = tensors.get(_TYPES, np.zeros((1, self.architecture.width), np.float32))
        tensors[_TYPES] = types[[0, min(1, len(types) - 1)]]
        return unflatten_dict(tensors, sep=".")

    def _find_tensors(self) -> dict[str, str]:
        """The checkpoint's name for each tensor that the encoder uses."""
        names = {}
        try:
            with safe_open(self._weights, "np") as file:
                for stored in file.keys():  # noqa: SIM118  (not a dict)
                    name = stored
                    for pattern, replacement in _RENAMES:
                        name = re.sub(pattern, replacement, name)
                    if self._is_used(name):
                        names[name] = stored
        except SafetensorError as error:
            raise InputError(f"{self._weights} is damaged ({error}); download it again") from error
        if _POSITIONS not in names:
            raise InputError(
                f"{self._weights} does not hold an encoder's weights under transformers' names"
            )
        return names

    def _is_used(self, name: str) -> bool:
        if name.startswith("encoder.layer."):
            return int(name.split(".")[2]) < self.architecture.layers
        return name.startswith("embeddings.") and not name.endswith("_ids")


def pretrained_vocabulary(name: str) -> Vocabulary:
    """An encoder's tokenizer, without fetching its weights."""
    folder = _settings_folder(name)
    if (folder / "tokenizer.json").is_file():
        settings = _read_json(folder / "tokenizer.json")
        # Sentences are encoded one by one, but RoBERTa has seen each after a space.
        if (settings.get("pre_tokenizer") or {}).get("type") == "ByteLevel":
            settings["pre_tokenizer"]["add_prefix_space"] = True
            settings["post_processor"]["add_prefix_space"] = True
        return Vocabulary(json.dumps(settings, ensure_ascii=False))
    if not (folder / "vocab.txt").is_file():
        raise InputError(f"{name} has neither tokenizer.json nor vocab.txt")
    settings_file = folder / "tokenizer_config.json"
    settings = _read_json(settings_file) if settings_file.is_file() else {}
    words = (folder / "vocab.txt").read_text("utf-8").split()
    is_cased = any(word.isalpha() and word.isascii() and word.istitle() for word in words)
    tokenizer = BertWordPieceTokenizer.from_file(
        str(folder / "vocab.txt"),
        lowercase=settings.get("do_lower_case", not is_cased),
        strip_accents=settings.get("strip_accents"),
        handle_chinese_chars=settings.get("tokenize_chinese_chars", True),
    )
    return Vocabulary(tokenizer.to_str())


def _settings_folder(name: str) -> Path:
    tokenizers = ["tokenizer.json", "vocab.txt"]
    return model_folder(name, ["tokenizer_config.json"], ["config.json"], tokenizers)


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON ({error}); download it again") from error
