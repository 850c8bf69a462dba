"""Summarize documents, papers, slides, transcripts and mail, or each record of a corpus."""

import argparse
import json
import logging
import sys
from collections.abc import Iterable
from itertools import chain, islice

import extsum_jax
from extsum_jax.cli.options import (
    add_field_flags,
    add_precision_flag,
    add_selection_flags,
    selection_options,
)
from extsum_jax.errors import InputError
from extsum_jax.summary import Summary
from extsum_jax.system.terminal import printable

EXAMPLES = """examples:
  extsum summarize paper.pdf
  extsum summarize paper.pdf --skip-section abstract --words 150 --format html > summary.html
  extsum summarize chats.csv --model dialogue --format json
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
        "--format", default="text", choices=["text", "json", "html"], help="of the output"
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
    parser.add_argument(
        "--skip-section",
        action="append",
        default=[],
        metavar="NAME",
        help="pick nothing from this section; may be repeated",
    )
    add_precision_flag(parser)
    add_field_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    from extsum_jax.corpora.fields import Fields
    from extsum_jax.summarizing.inputs import read_inputs
    from extsum_jax.summarizing.load import DEFAULT_MODEL

    if not arguments.inputs and sys.stdin.isatty():
        arguments.parser.error("name a file, or pipe text in")
    failures: list[InputError] = []

    def report(error: InputError) -> None:
        failures.append(error)
        logging.getLogger(__name__).error("extsum: error: %s", error)

    fields = Fields(arguments.text_field, arguments.summary_field)
    documents = read_inputs(
        arguments.inputs or ["-"], fields, arguments.skip_section, report, arguments.input_format
    )
    first = list(islice(documents, 2))
    if first:  # a bad file is reported without waiting for the model
        options = selection_options(arguments) | {"passages": arguments.passages}
        summarizer = extsum_jax.load(arguments.model or DEFAULT_MODEL, arguments.precision)
        summaries = summarizer.pipe(chain(first, documents), **options)
        _print(summaries, arguments.format, arguments.scores, len(first) + len(failures) > 1)
    return 1 if failures else 0


def _print(summaries: Iterable[Summary], format: str, scores: bool, several: bool) -> None:
    if format == "html":
        from extsum_jax.page import render_page

        print(render_page(list(summaries)))
        return
    for summary in summaries:
        if format == "json":
            print(json.dumps(summary.to_dict(scores)))
            continue
        text = _scored_lines(summary) if scores else str(summary)
        print(printable(f"==> {summary.id} <==\n{text}\n" if several else text))


def _scored_lines(summary: Summary) -> str:
    chosen = set(summary.indices)
    return "\n".join(
        f"{'*' if index in chosen else ' '} {summary.scores[index]:.3f} {sentence.line}"
        for index, sentence in enumerate(summary.document.sentences)
    )
