"""The settings every experiment shares, and how a config is found, changed and compared."""

import ast
import difflib
import os
import runpy
import sys
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any

from ml_collections import ConfigDict

from extsum_jax.errors import InputError

PACKAGE = Path(__file__).parent
BUNDLED_MODELS = PACKAGE / "resources" / "models"
DEFAULT_ENCODER = "google-bert/bert-base-uncased"
PRECISIONS = ("float32", "bfloat16")
CORPUS_KEYS = ("data.train", "data.validation", "data.test", "data.hold_out", "data.public")
_POSITIVE = (
    *("train.epochs", "train.batch_size", "train.learning_rate", "train.validations"),
    *("selection.sentences", "selection.sentences_per_chunk", "runtime.log_every"),
    *("head.kernel_size", "head.dilation_growth", "head.averaged_layers", "labels.extracts"),
    "train.keep_best",
)


def base_config() -> ConfigDict:
    """Defaults are the BERTSUM report's. Each method adds `head`, `labels` and `examples`.

    The comment beside or above a key, here or in a method, is what `extsum configs` says of it.
    """
    return ConfigDict(
        {
            "name": "",  # labels the run in tables; the config file's name unless set
            "method": "",  # bertsum, chunksumm, coverage, or your own module:Class
            "seed": 0,  # of the initial weights, the order of examples and dropout
            "init": "",  # a model whose weights training starts from
            "init_encoder": "",  # a model whose encoder alone training starts from
            "data": {
                "train": (),  # the training corpus: files, folders, globs or tfds:NAME
                "validation": (),  # chooses the best checkpoint; if empty, carved out of `train`
                "test": (),  # scored when training ends; if empty, carved out of `train`
                "hold_out": (),  # more corpora whose documents must not be trained on
                "public": (),  # corpora, or their folders, whose phrases a model may give away
                "text_field": "",  # the column with the text; if empty, found by its name
                "summary_field": "",  # the column with the summary; if empty, found by its name
                "query_field": "",  # the column with the query; "none" ignores one named query
                "limits": (0, 0, 0),  # most documents in train, validation and test; 0 is all
                "shares": (0.8, 0.1, 0.1),  # of train, validation and test, where they are carved
                "split_seed": 0,  # decides which documents are carved out
            },
            "encoder": {
                "name": DEFAULT_ENCODER,  # a hub id or a folder; coverage can do without one
                "layers": 0,  # keep only the first ones; 0 keeps all
                "backend": "packed",  # "packed", or "transformers" for a padded FlaxBertModel
                "dropout": 0.1,  # of the encoder's hidden states
                "attention_dropout": 0.1,  # of its attention weights
                "attention": "plain",  # "plain", "auto", or a kernel: "cudnn" or "splash"
                "frozen": False,  # True trains only the head
                "rematerialize": False,  # keep one row's activations per device, not all rows'
            },
            "examples": {},
            "labels": {},
            "head": {},
            "train": {
                "epochs": 10,  # passes over the training examples
                "max_steps": 0,  # stop sooner than `epochs`; 0 does not
                "batch_size": 32,  # examples per optimizer step, over all devices
                "optimizer": "adamw",  # "adamw" or "muon"
                "learning_rate": 1e-5,  # the peak, reached at the end of the warm-up
                "head_rate_scale": 1.0,  # the head's learning rate, as a multiple
                "warmup": 0.05,  # share of the steps; linear decay to zero follows
                "weight_decay": 0.01,  # decoupled; biases and LayerNorm scales are spared
                "clip_norm": 1.0,  # the gradient's largest global norm; 0 does not clip
                "validations": 10,  # how many, evenly spaced; the last is at the final step
                "keep_best": 1,  # checkpoints kept, by the mean of validation
            },
            "selection": {
                "strategy": "rank",  # "rank", "coverage", "take_n_sents" or "sum_of_sums"
                "sentences": 3,  # the length when the user names none
                "sentences_per_chunk": 1,  # for take_n_sents
                "block_trigrams": False,  # skip a sentence that repeats a chosen one's trigram
            },
            # How the work is carried out. These may change when a run is resumed.
            "runtime": {
                "platform": "",  # "gpu" or "tpu" refuses to train on anything else
                "precision": "auto",  # "float32", "bfloat16", or "auto" for the faster of them
                "shard_parameters": False,  # FSDP: split parameters and optimizer state too
                "tokens_per_device": 0,  # a larger step accumulates gradients; 0 picks by hardware
                "log_every": 20,  # steps between lines of metrics
                "profile": False,  # write a trace of a few steps to the workdir's profile/
                "save_seconds": 300.0,  # between checkpoints to resume from
                "prepared_dir": "",  # if empty, the user's cache, or on several hosts the workdir
            },
        }
    )


def data_path(relative: str) -> tuple[str]:
    """A corpus under $EXTSUM_DATA, or under ./data."""
    return (f"{os.environ.get('EXTSUM_DATA', 'data')}/{relative}",)


def is_public(config: ConfigDict, split: str) -> bool:
    """Whether `data.public` covers every corpus that the split is drawn from."""
    specs, places = config.data[split] or config.data.train, config.data.public
    return bool(specs) and all(any(map(PurePath(spec).is_relative_to, places)) for spec in specs)


def config_files() -> dict[str, Path]:
    """The configs that ship with the project, by name."""
    in_wheel = PACKAGE / "configs"
    folder = in_wheel if in_wheel.is_dir() else PACKAGE.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.py"))}


def config_file(name: str | os.PathLike[str]) -> Path:
    shipped = config_files()
    if path := Path(name) if Path(name).is_file() else shipped.get(str(name)):
        return path
    raise InputError(f"no config {name}.{suggestion(Path(name).stem, shipped)}")


def load_config(name: str | os.PathLike[str]) -> ConfigDict:
    """A locked config, from a Python file that defines `get_config()` or from a shipped name."""
    shipped, path = config_files(), config_file(name)
    if path.stem not in shipped and str(path.resolve().parent) not in sys.path:
        sys.path.append(str(path.resolve().parent))  # for a method's file beside the config
    try:
        config = runpy.run_path(str(path))["get_config"]()
        if not config.name or config.name in shipped:  # inherited from the config it builds on
            config.name = path.stem
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{path}: {type(error).__name__}: {error}\n"
            "A config is a Python file whose get_config() returns the settings."
        ) from error
    return config.lock()


def flatten(settings: ConfigDict | Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Dotted keys to values, with lists as tuples so that saved and fresh configs compare."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, ConfigDict | Mapping):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = tuple(value) if isinstance(value, list) else value
    return flat


def override(config: ConfigDict, changes: Mapping[str, Any]) -> None:
    """Set dotted keys in place. A string is read as the type that its key already has."""
    current = flatten(config)
    for key, value in changes.items():
        if key not in current:
            raise InputError(f"no config key {key}.{suggestion(key, current)}")
        config.update_from_flattened_dict({key: _convert(key, value, current[key])})


def _convert(key: str, value: Any, like: Any) -> Any:
    given = value
    takes_paths = isinstance(like, tuple) and all(isinstance(item, str) for item in like)
    if takes_paths and not str(value).startswith(("(", "[")):
        return (str(value),) if value else ()
    if isinstance(value, str) and not isinstance(like, str):
        try:
            value = ast.literal_eval(value.capitalize() if isinstance(like, bool) else value)
        except (ValueError, SyntaxError):
            value = None
    if isinstance(like, tuple):
        value = tuple(value) if isinstance(value, list | tuple) else (value,)
        whole = key != "data.shares" and all(isinstance(item, int) for item in like)
        if takes_paths:
            value = None if None in value else tuple(map(str, value))
        elif not all(isinstance(item, int | (int if whole else float)) for item in value):
            value = None
    elif isinstance(like, float) and type(value) is int:
        value = float(value)
    if type(value) is not type(like):
        raise InputError(f"config key {key} takes a value like {like!r}, not {given!r}")
    return value


def is_incidental(key: str) -> bool:
    """Whether a key can change and leave the experiment the same. Corpora go by their content."""
    others = ("name", "encoder.attention", "encoder.rematerialize", *CORPUS_KEYS)
    return key.startswith("runtime.") or key in others


def check_ranges(config: ConfigDict) -> None:
    """Refuse numbers that could only end in a crash or in a run that learns nothing."""
    for key, value in flatten(config).items():
        if type(value) not in (int, float):
            continue
        if key in _POSITIVE and not value > 0:
            raise InputError(f"config key {key} must be above 0, not {value}")
        if key.endswith(("dropout", "warmup")) and not 0 <= value < 1:
            raise InputError(f"config key {key} must be at least 0 and below 1, not {value}")
        if not value >= 0:
            raise InputError(f"config key {key} must be at least 0, not {value}")


def suggestion(name: str, known: Mapping[str, Any]) -> str:
    """A sentence naming the known name nearest to a mistyped or abbreviated one."""
    leaf = name.rpartition(".")[2]

    def likeness(candidate: str) -> tuple[bool, bool, float]:
        words = candidate.rpartition(".")[2].split("_")
        is_initials = len(words) > 1 and leaf == "".join(word[:1] for word in words)
        is_part = any(word.startswith(leaf) for word in words) and len(leaf) > 2
        spelling = difflib.SequenceMatcher(None, name, candidate).ratio()
        return leaf == "_".join(words), is_initials or is_part, spelling

    return f" The nearest is {max(known, key=likeness)}." if known else ""


def require_choice(setting: str, value: str, choices: Mapping[str, Any] | tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{setting} must be one of {', '.join(choices)}, not {value!r}")
