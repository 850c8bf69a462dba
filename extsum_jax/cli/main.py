"""The `extsum` entry point."""

import argparse
import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version

import extsum_jax
from extsum_jax.cli import configs, evaluate, export, prepare, report, summarize, sweep, train
from extsum_jax.cli.options import split_overrides
from extsum_jax.errors import InputError
from extsum_jax.system.cache import use_compilation_cache
from extsum_jax.system.terminal import printable
from extsum_jax.system.workers import collect_garbage_seldom

_COMMANDS = (summarize, configs, train, sweep, prepare, evaluate, export, report)
_EXAMPLES = """examples:
  extsum summarize paper.pdf
  extsum configs
  extsum train --config quickstart --workdir runs/quickstart
  extsum evaluate --model runs/quickstart
  extsum COMMAND --help"""


class _AboveProgressBar(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        with suppress(OSError):  # after a hang-up, a log line must not stop the last save
            tqdm.write(printable(self.format(record)), sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    style = {"formatter_class": argparse.RawDescriptionHelpFormatter, "allow_abbrev": False}
    parser = argparse.ArgumentParser(
        "extsum",
        description="Extractive summarization in JAX.",
        epilog=_EXAMPLES,
        **style,  # type: ignore[arg-type]
    )
    parser.add_argument("--version", action="version", version=version("extsum-jax"))
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in _COMMANDS:
        name, about = command.__name__.rpartition(".")[2], command.__doc__
        subparser = subparsers.add_parser(
            name,
            help=about,
            description=about,
            epilog=command.EXAMPLES,
            **style,  # type: ignore[arg-type]
        )
        command.add_arguments(subparser)
        subparser.add_argument(
            "--method",
            action="append",
            default=[],
            metavar="MODULE:CLASS",
            help="import this method of your own, which a model was trained with",
        )
        subparser.set_defaults(run=command.run, parser=subparser)
    rest, overrides = split_overrides(sys.argv[1:] if argv is None else argv)
    arguments, leftovers = parser.parse_known_args(rest)
    if "inputs" in arguments and not any(word.startswith("-") for word in leftovers):
        arguments.inputs += leftovers  # files named after a flag
    elif leftovers:
        arguments.parser.error(f"unrecognized arguments: {' '.join(leftovers)}")
    if overrides and "overrides" not in arguments:
        parser.error("this command takes no --config.KEY=VALUE")
    arguments.overrides = overrides

    logger = logging.getLogger("extsum_jax")
    logger.handlers, logger.propagate = [_AboveProgressBar()], False
    logger.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    collect_garbage_seldom()
    atexit.register(gc.freeze)  # or leaving takes longer than summarizing a paper
    try:
        use_compilation_cache()
        for method in arguments.method:
            extsum_jax.use_method(method)
        status = arguments.run(arguments) or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        logger.error("extsum: error: %s", error)
        return 1
    except KeyboardInterrupt:
        return 130
