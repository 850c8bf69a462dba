"""How well the HTML reader tells a page's text from the site around it.

    python benchmarks/web_pages.py PAGES [--misses]

PAGES is a folder of pages from trafilatura's evaluation set. Its `expected.json` lists, for each
`file`, snippets that belong to the text (`with`) and snippets that do not (`without`). Our reader
is scored on its candidate sentences. If trafilatura is installed, it is scored too.
"""

import argparse
import json
import logging
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from extsum_jax.readers.html import html_document


def ours(data: bytes) -> str:
    return " ".join(html_document("page", data).texts)


def trafilatura(data: bytes) -> str:
    from trafilatura import extract

    return extract(data, include_comments=False) or ""


def report(read: Callable[[bytes], str], folder: Path, show_misses: bool) -> None:
    kept = lost = intruded = 0
    for page in json.loads((folder / "expected.json").read_text(encoding="utf-8")):
        text = " ".join(read((folder / page["file"]).read_bytes()).split())
        missing = [each for each in page["with"] if " ".join(each.split()) not in text]
        extra = [each for each in page["without"] if " ".join(each.split()) in text]
        kept += len(page["with"]) - len(missing)
        lost += len(missing)
        intruded += len(extra)
        if show_misses and (missing or extra):
            print(page["file"], "lost", missing, "intruded", extra)
    print(
        f"{read.__name__}: precision {kept / (kept + intruded):.3f}, "
        f"recall {kept / (kept + lost):.3f}, F {2 * kept / (2 * kept + lost + intruded):.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path)
    parser.add_argument("--misses", action="store_true", help="list each page's wrong snippets")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    for read in (ours, trafilatura) if find_spec("trafilatura") else (ours,):
        report(read, arguments.pages, arguments.misses)


if __name__ == "__main__":
    main()
