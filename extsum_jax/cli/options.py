"""Flags that several commands share."""

import argparse
from collections.abc import Sequence
from typing import Any

import extsum_jax
from extsum_jax.errors import InputError

_METHOD_KEYS = {"method", "init", "init_encoder"}
_SELECTION = ("sentences", "words", "ratio", "strategy", "block_trigrams")


def add_selection_flags(parser: argparse.ArgumentParser) -> None:
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--sentences", type=int, metavar="N", help="exactly N sentences")
    length.add_argument("--words", type=int, metavar="N", help="at most N words")
    length.add_argument("--ratio", type=float, metavar="R", help="this share of the sentences")
    parser.add_argument(
        "--strategy",
        metavar="S",
        help="rank, coverage, take_n_sents or sum_of_sums (default: the model's)",
    )
    parser.add_argument(
        "--block-trigrams",
        action=argparse.BooleanOptionalAction,
        help="pass over a sentence that repeats three words of a chosen one",
    )


def add_precision_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--precision",
        default="float32",
        help="float32, or bfloat16: faster with an encoder on recent hardware, but rounded",
    )


def selection_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in _SELECTION}


def add_field_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--text-field", metavar="NAME", help="the corpus column with the text")
    parser.add_argument("--summary-field", metavar="NAME", help="the column with the summary")
    parser.add_argument(
        "--query-field", metavar="NAME", help="the column with the query (default: query), or none"
    )


def add_experiment_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config",
        metavar="C",
        help="a config's name or file; change any key with --config.KEY=VALUE "
        "(default: the config of --init, or of the run in --workdir)",
    )
    for split in ("train", "validation", "test"):
        parser.add_argument(
            f"--{split}",
            action="extend",
            nargs="+",
            metavar="P",
            help=f"the {split} corpus: files, folders, globs or tfds:NAME",
        )
    parser.add_argument("--init", metavar="M", help="a model whose weights training starts from")
    add_field_flags(parser)
    parser.set_defaults(overrides={})


def experiment_overrides(arguments: argparse.Namespace) -> dict[str, Any]:
    """What the flags change in the config."""
    changes: dict[str, Any] = {}
    for name in ("train", "validation", "test", "text_field", "summary_field", "query_field"):
        if getattr(arguments, name):
            changes[f"data.{name}"] = getattr(arguments, name)
    if arguments.init:
        changes["init"] = arguments.init
    changes |= arguments.overrides
    if arguments.method and arguments.config and not changes.keys() & _METHOD_KEYS:
        config = extsum_jax.load_config(arguments.config)
        if ":" not in config.method and not (config.init or config.init_encoder):
            raise InputError(
                f"--method only imports code, and this config trains {config.method}. "
                f"To train your method, give --config.method={arguments.method[0]}"
            )
    return changes


def split_overrides(argv: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The ordinary arguments, and each --config.KEY=VALUE, which argparse cannot describe."""
    rest, overrides, words = [], {}, iter(argv)
    for word in words:
        if not word.startswith("--config."):
            rest.append(word)
            continue
        key, has_value, value = word.removeprefix("--config.").partition("=")
        overrides[key] = value if has_value else next(words, "")
    return rest, overrides
