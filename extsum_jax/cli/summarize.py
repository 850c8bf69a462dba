"""Summarize documents, papers, slides, transcripts and mail, or each record of a corpus."""

import argparse
import logging
import sys
from collections.abc import Iterable
from functools import partial
from itertools import chain, islice
from typing import Any

import extsum_jax
from extsum_jax.cli.options import (
    add_field_flags,
    add_precision_flag,
    add_selection_flags,
    selection_options,
)
from extsum_jax.errors import InputError
from extsum_jax.summary import AnySummary

EXAMPLES = """examples:
  extsum summarize paper.pdf
  extsum summarize paper.pdf --skip-section abstract --words 150 --output highlighted.pdf
  extsum summarize contract.docx --query "When can either side terminate?"
  extsum summarize report.pdf --per-section --sentences 2 --output summary.md
  extsum summarize notes/ --together --words 200
  extsum summarize chats.csv --model dialogue --id-field Ticket --output summaries.parquet
  cat notes.md | extsum summarize --input-format md --sentences 3

A file that cannot be read is reported, the rest are summarized, and the exit status is 1."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="*", metavar="FILE", help="a file, folder or glob; - is standard input"
    )
    parser.add_argument(
        "--model",
        metavar="M",
        help="general (default), dialogue, a run, an export, a hub id or a baseline",
    )
    add_selection_flags(parser)
    parser.add_argument(
        "--query", metavar="TEXT", help="summarize what bears on this question or topic"
    )
    parser.add_argument("--together", action="store_true", help="one summary of all the documents")
    repeated = {"action": "append", "default": [], "metavar": "NAME"}
    for flag, about in ("--section", "pick only from"), ("--skip-section", "pick nothing from"):
        parser.add_argument(flag, help=f"{about} this section; may be repeated", **repeated)  # type: ignore[arg-type]
    parser.add_argument(
        "--per-section", action="store_true", help="summarize each section, under its heading"
    )
    parser.add_argument(
        "--output",
        metavar="FILE",
        help="save as .txt, .md, .html, .json, .jsonl or .parquet, or highlight a copy as .pdf",
    )
    parser.add_argument(
        "--format",
        choices=["text", "json", "markdown", "html"],
        help="of the output (default: by the suffix of --output, or text)",
    )
    parser.add_argument(
        "--input-format",
        metavar="SUFFIX",
        help="such as md, tex or eml (default: told by a file's suffix and first bytes)",
    )
    parser.add_argument("--scores", action="store_true", help="give every sentence's score")
    parser.add_argument(
        "--passages", action="store_true", help="ChunkSumm: passages, not sentences"
    )
    add_precision_flag(parser)
    add_field_flags(parser)
    parser.add_argument("--id-field", metavar="NAME", help="the column with each record's id")


def run(arguments: argparse.Namespace) -> int:
    from extsum_jax.corpora.fields import NO_FIELD, Fields
    from extsum_jax.summarizing.batch import read_all, summarize_all
    from extsum_jax.summarizing.inputs import Unread, find_inputs, input_files, read_each
    from extsum_jax.summarizing.load import DEFAULT_MODEL
    from extsum_jax.summarizing.options import Options

    if not arguments.inputs and sys.stdin.isatty():
        arguments.parser.error("name a file, or pipe text in")
    specs = arguments.inputs or ["-"]
    options = selection_options(arguments) | _named(arguments, "query", "passages", "per_section")
    reading = Options.of(options | _named(arguments, "section", "skip_section", "input_format"))
    if arguments.output is not None:
        from extsum_jax.writers.files import checked_output

        checked_output(arguments.output, arguments.format, input_files(specs))
    failures: list[InputError] = []

    def report(error: InputError) -> None:
        failures.append(error)
        logging.getLogger(__name__).error("extsum: error: %s", error)

    names = _named(arguments, "text_field", "summary_field", "query_field", "id_field")
    fields = Fields(*names.values())
    inputs = find_inputs(specs, fields, reading, report)
    first = list(islice(read_each(inputs, report), 2))
    if first:  # a bad file is reported without waiting for the model
        summarizer = extsum_jax.load(arguments.model or DEFAULT_MODEL, arguments.precision)
        if fields.query not in (None, NO_FIELD):
            summarizer.require_queries()
        inputs = chain(map(Unread.of, first), inputs)
        summaries: Iterable[AnySummary] = (
            [summarizer.together(read_all(inputs, report), **options)]
            if arguments.together
            else summarize_all(summarizer, inputs, options, report)
        )
        _write(summaries, arguments, several=len(first) + len(failures) > 1)
    return 1 if failures else 0


def _named(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in names}


def _write(summaries: Iterable[AnySummary], arguments: argparse.Namespace, several: bool) -> None:
    from extsum_jax.writers.formats import PRINTED
    from extsum_jax.writers.text import text_lines

    format, scores = arguments.format, arguments.scores
    if arguments.output is not None:
        extsum_jax.save(summaries, arguments.output, format=format, scores=scores)
        return
    # The one readable file of several is named all the same.
    lines = partial(text_lines, named=several) if format in (None, "text") else PRINTED[format]
    for line in lines(summaries, scores):
        print(line)
