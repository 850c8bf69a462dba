"""Score models or prediction files by ROUGE, beside lead, random and oracle."""

import argparse
import json

import extsum_jax
from extsum_jax.cli.options import (
    add_field_flags,
    add_precision_flag,
    add_selection_flags,
    selection_options,
)

EXAMPLES = """examples:
  extsum evaluate --model runs/quickstart
  extsum evaluate --model runs/quickstart --split validation --all-checkpoints
  extsum evaluate --model general --model lexrank --test papers.jsonl --output scores
  extsum evaluate --predictions other.jsonl --test papers.jsonl --format json"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    several = {"action": "extend", "nargs": "+", "default": []}
    for flag, metavar, about in (
        ("--model", "M", "a run, checkpoint, export, hub id, bundled model or baseline"),
        ("--predictions", "FILE", "another system's summaries, with ids or one per line"),
        ("--test", "P", "files, folders, globs or tfds:NAME (default: the run's test split)"),
    ):
        parser.add_argument(flag, metavar=metavar, help=about, **several)  # type: ignore[arg-type]
    parser.add_argument(
        "--split", default="test", help="of the run's own corpus: test (default) or validation"
    )
    parser.add_argument(
        "--all-checkpoints", action="store_true", help="score every checkpoint that a run has kept"
    )
    parser.add_argument(
        "--protocol", default="standard", help="standard (default) or bertsum-report"
    )
    parser.add_argument("--chunks", action="store_true", help="score each 512-token chunk alone")
    parser.add_argument("--limit", type=int, metavar="N", help="only the first N documents")
    add_selection_flags(parser)
    add_precision_flag(parser)
    add_field_flags(parser)
    parser.add_argument("--id-field", metavar="NAME", help="the column with each record's id")
    parser.add_argument("--format", default="text", choices=["text", "json"], help="of the output")
    parser.add_argument(
        "--output",
        metavar="DIR",
        help="save the results, predictions and a page here (default: in the run)",
    )


def run(arguments: argparse.Namespace) -> None:
    names = ["predictions", "protocol", "chunks", "limit", "precision", "output"]
    names += ["split", "all_checkpoints", "text_field", "summary_field", "query_field", "id_field"]
    options = {name: getattr(arguments, name) for name in names} | selection_options(arguments)
    evaluation = extsum_jax.evaluate(arguments.model, arguments.test, **options)
    print(json.dumps(evaluation.to_dict()) if arguments.format == "json" else evaluation.table())
