"""How fast each file format is read and split into sentences, on one core.

    python benchmarks/formats.py FILE_OR_FOLDER...

A format's first file is read once beforehand, so that imports are left out.
"""

import logging
import sys
import time
from collections import defaultdict
from pathlib import Path

from race import row

from extsum_jax.readers.catalog import DOCUMENT_SUFFIXES, named_format
from extsum_jax.readers.files import read_document
from extsum_jax.readers.language import language_of
from extsum_jax.system.workers import collect_garbage_seldom


def main() -> None:
    logging.disable()
    collect_garbage_seldom()  # as the command does
    language_of("Das ist nicht Englisch.")  # loads the identifier
    formats = defaultdict(list)
    for given in map(Path, sys.argv[1:]):
        for path in sorted(given.rglob("*")) or [given]:
            if path.suffix in DOCUMENT_SUFFIXES:
                formats[named_format(path.suffix).name].append(path)
    speeds = []
    for name, paths in formats.items():
        read_document(paths[0])
        began = time.process_time()
        words = sum(len(read_document(path).source.split()) for path in paths)
        speeds.append((words / (time.process_time() - began), name, len(paths), words))
    print("| Format | Files | Words | Words/s |\n|---|---|---|---|")
    for speed, name, files, words in sorted(speeds):
        row(name, str(files), f"{words:,}", f"{speed:,.0f}")


if __name__ == "__main__":
    main()
