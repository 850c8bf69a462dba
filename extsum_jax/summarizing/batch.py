"""A batch job: its inputs are read and summarized in groups, on all cores."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, TypeVar

from extsum_jax.corpora.source_entries import OnError
from extsum_jax.document import Document, sized_groups
from extsum_jax.errors import InputError
from extsum_jax.summarizing.inputs import Unread, read_each
from extsum_jax.summarizing.summarizer import Summarizer
from extsum_jax.summary import Summary
from extsum_jax.system.workers import spread

Result = TypeVar("Result")
Process = Callable[[Iterable[Document]], Iterable[Result]]
_SIZE_OF_ANY_INPUT = 1500  # even the shortest takes as long as so many characters do


def summarize_all(
    summarizer: Summarizer, inputs: Iterable[Unread], options: Mapping[str, Any], on_error: OnError
) -> Iterator[Summary]:
    """What `summarizer.pipe` gives for the inputs that can be read."""
    summarizer.pipe([], **options)  # refuses bad options before any work
    if summarizer.vocabulary:  # an encoder is too large to copy, and uses all cores by itself
        return summarizer.pipe(read_all(inputs, on_error), **options)
    return _in_groups(partial(summarizer.pipe, **options), inputs, on_error)


def read_all(inputs: Iterable[Unread], on_error: OnError) -> Iterator[Document]:
    return _in_groups(list, inputs, on_error)


def _in_groups(
    process: Process[Result], inputs: Iterable[Unread], on_error: OnError
) -> Iterator[Result]:
    # Each group would repeat what `pipe` says once of a whole batch.
    logger, said = logging.getLogger(Summarizer.__module__), set[str]()

    def is_new(record: logging.LogRecord) -> bool:
        was_said = record.getMessage() in said
        said.add(record.getMessage())
        return not was_said

    groups = sized_groups(inputs, lambda each: each.size + _SIZE_OF_ANY_INPUT)
    logger.addFilter(is_new)
    try:
        for results, errors in spread(partial(_processed, process), groups):
            for error in errors:
                on_error(error)
            yield from results
    finally:
        logger.removeFilter(is_new)


def _processed(
    process: Process[Result], group: list[Unread]
) -> tuple[list[Result], list[InputError]]:
    errors: list[InputError] = []
    return list(process(read_each(group, errors.append))), errors
