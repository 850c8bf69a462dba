"""Write tables, bar charts and training curves from the evaluations that runs have saved."""

import argparse

import extsum_jax

EXAMPLES = """examples:
  extsum report runs/*
  extsum report runs/seed0 runs/seed1 runs/seed2 --output seeds"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs", nargs="+", metavar="RUN", help="a workdir, a sweep's folder, or evaluate's --output"
    )
    parser.add_argument("--output", default="report", metavar="DIR", help="default: report")


def run(arguments: argparse.Namespace) -> None:
    print(extsum_jax.report(arguments.runs, arguments.output))
