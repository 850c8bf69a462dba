"""List the configs, or print one with each key explained."""

import argparse

import extsum_jax

EXAMPLES = """examples:
  extsum configs
  extsum configs quickstart
  extsum configs my_config.py --config.train.epochs=3
  extsum configs runs/quickstart"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name", nargs="?", metavar="NAME", help="a config's name or file, a run or an export"
    )
    parser.set_defaults(overrides={})


def run(arguments: argparse.Namespace) -> None:
    print(extsum_jax.describe_config(arguments.name, arguments.overrides))
