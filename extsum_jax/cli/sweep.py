"""Train every combination of some settings, rank them by validation, and test the winner."""

import argparse
import json
import re
import sys

import extsum_jax
from extsum_jax.cli.options import add_experiment_flags, experiment_overrides
from extsum_jax.cli.prepare import shard
from extsum_jax.cli.train import unless_late_write
from extsum_jax.errors import InputError

EXAMPLES = """examples:
  extsum sweep --config quickstart --workdir runs/rates \\
    --vary train.learning_rate=1e-4,5e-4 --vary seed=0,1
  extsum sweep --config chunksumm_papers_frozen --workdir gs://bucket/heads \\
    --vary 'head.widths=(256,256),(512,512)' --shard 0/2

Run the same command again to resume, or to see the results."""
_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^(\[]*[)\]])")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_experiment_flags(parser)
    parser.add_argument("--workdir", required=True, metavar="DIR", help="holds a folder per run")
    parser.add_argument(
        "--vary",
        action="append",
        required=True,
        metavar="KEY=A,B",
        help="a config key and its values; runs that differ only in seed are averaged",
    )
    parser.add_argument(
        "--shard", type=shard, default=(0, 1), metavar="I/N", help="only part I of N, from 0"
    )
    parser.add_argument("--format", default="text", choices=["text", "json"], help="of the output")


def run(arguments: argparse.Namespace) -> None:
    vary: dict[str, list[str]] = {}
    for choice in arguments.vary:
        key, has_values, values = choice.partition("=")
        if not has_values:
            raise InputError(f"--vary takes KEY=A,B, not {choice!r}")
        vary.setdefault(key, []).extend(map(str.strip, _COMMA_OUTSIDE_BRACKETS.split(values)))
    sys.unraisablehook = unless_late_write
    overrides = experiment_overrides(arguments)
    result = extsum_jax.sweep(arguments.config, arguments.workdir, vary, overrides, arguments.shard)
    print(json.dumps(result.to_dict()) if arguments.format == "json" else result.table())
