"""Write a run's best checkpoint as a self-contained model folder, with a model card."""

import argparse

import extsum_jax

EXAMPLES = """examples:
  extsum export runs/quickstart models/quickstart
  extsum export runs/quickstart/checkpoints/latest models/last
  extsum export runs/kept_three models/mean --average 3"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="RUN", help="a run, or one of its checkpoints")
    parser.add_argument("directory", metavar="DIR", help="a new folder")
    parser.add_argument(
        "--average",
        type=int,
        default=1,
        metavar="N",
        help="the mean of the N best checkpoints, which train.keep_best must have kept",
    )
    parser.add_argument(
        "--public-corpus",
        action="store_true",
        help="keep statistics of the corpus, from which its phrases can be confirmed",
    )


def run(arguments: argparse.Namespace) -> None:
    extsum_jax.export(
        arguments.source, arguments.directory, arguments.public_corpus, arguments.average
    )
    print(arguments.directory)
