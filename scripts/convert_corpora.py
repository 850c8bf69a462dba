"""Rewrites corpora that come in one-off formats as corpus records.

    python launch/convert_corpora.py SOURCE_DIR OUT_DIR [NAME ...]

Writes OUT_DIR/NAME/{train,validation,test}.jsonl.gz. docs/corpora.md lists the files expected
under SOURCE_DIR.
"""

import argparse
import gzip
import html
import json
import re
import zlib
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from xml.etree import ElementTree

from converted_papers import converted_paper

from extsum_jax.corpora.abstracts import without_abstract
from extsum_jax.corpora.corpus import Corpus
from extsum_jax.corpora.entry import sentences_of
from extsum_jax.corpora.fields import Fields
from extsum_jax.corpora.formats.archives import archive_members
from extsum_jax.corpora.letters import letters_and_digits
from extsum_jax.corpora.paths import bare_name
from extsum_jax.corpora.records import records
from extsum_jax.corpora.streams import Record
from extsum_jax.document import Document
from extsum_jax.errors import InputError
from extsum_jax.readers.decoding import decode
from extsum_jax.readers.sections import section_name
from extsum_jax.readers.text import text_document

Assigned = Iterator[tuple[str, Document]]  # each document with its split
SPLITS = ("train", "validation", "test")
FEWEST_PAPER_SENTENCES = 10  # fewer means that the PDF's conversion failed
BIOMED_SECTION = re.compile(
    r"BACKGROUND|RESULTS|CONCLUSIONS|discussion|implementation|(materials and )?methods"
)
BIOMED_BACK_MATTER = re.compile(
    r"competing interests|authors. contributions|acknowledge?ments|(list of )?abbreviations"
    r"|supplementary material|availability and requirements"
)


def sumpubmed(source: Path) -> Assigned:
    files = _texts(source / "sumpubmed/sumpubmed_subset.tar.gz")
    for name, text in files.items():
        if number := re.fullmatch(r"text_(\d+)\.txt", name):
            texts, sections = zip(*_biomed_body(text), strict=True)
            abstract = _biomed_abstract(files[f"abstract_{number[1]}.txt"])
            id = f"sumpubmed-{number[1]}"
            yield from _paper(Document.from_sentences(id, texts, [abstract], None, sections))


def _biomed_body(text: str) -> Iterator[tuple[str, str]]:
    """Each sentence and its main section. Headings are the short lines with no closing mark."""
    section = ""
    for line in filter(None, map(str.strip, text.splitlines())):
        if BIOMED_SECTION.fullmatch(line) or BIOMED_BACK_MATTER.fullmatch(line):
            section = line.lower()
        elif not BIOMED_BACK_MATTER.fullmatch(section) and (
            line.endswith((".", "?", "!", ":", ">")) or len(line.split()) > 12
        ):
            yield line, section


def _biomed_abstract(text: str) -> tuple[str, ...]:
    """Keywords and notices follow the conclusions, after an empty line."""
    opening, _, closing = text.partition("CONCLUSIONS\n")
    conclusions = closing.strip().partition("\n\n")[0]
    return sentences_of(re.sub(r"(?m)^(?:BACKGROUND|RESULTS)$", "", f"{opening}\n{conclusions}"))


def scisummnet(source: Path) -> Assigned:
    files = _texts(source / "scisummnet/scisummnet.tar.gz")
    for name, xml in files.items():
        if name.endswith(".xml"):
            id = name.removesuffix(".xml")
            sections = ElementTree.fromstring(xml).iter("SECTION")
            body = [(s.text, part.get("title")) for part in sections for s in part if s.text]
            texts = [html.unescape(text).strip() for text, _ in body]  # some are escaped twice
            abstract = sentences_of(tuple(html.unescape(files[f"{id}.abstract.txt"]).splitlines()))
            titles = [(title or "").strip(" .") or None for _, title in body]
            yield from _paper(Document.from_sentences(id, texts, [abstract], None, titles))


def neurips2025(source: Path) -> Assigned:
    back_matter = re.compile(r"(?im)^#+[ \d.]*(?:references?|bibliography|.*paper checklist)\W*$")
    for name, text in _texts(source / "neurips2025/papers_md.tar.gz").items():
        paper = converted_paper(name.removesuffix(".pdf.md"), back_matter.split(text)[0])
        sections = [section_name(sentence.section or "") for sentence in paper.sentences]
        in_abstract = [index for index, section in enumerate(sections) if section == "abstract"]
        if in_abstract:
            # Footnotes and the text of a figure may follow the abstract's one paragraph.
            end = paper.source.find("\n\n", paper.sentences[in_abstract[0]].start)
            abstract = tuple(s.text for s in paper.keep(in_abstract).sentences if s.end <= end)
            body = paper.keep(range(in_abstract[-1] + 1, len(sections)))
            yield from _paper(replace(body, references=(abstract,)))


def talksumm(source: Path) -> Assigned:
    for paper in Corpus(source / "talksumm/papers_json.tar.gz"):
        yield _drawn_split(paper), paper


def longsumm(source: Path) -> Assigned:
    summaries: dict[str, list[tuple[str, ...]]] = {}
    for _, record in records(source / "longsumm/summaries.tar.gz"):
        summaries.setdefault(str(record["id"]), []).append(sentences_of(tuple(record["summary"])))
    for paper in Corpus(source / "longsumm/papers_json.tar.gz"):
        if paper.id in summaries:
            yield _drawn_split(paper), replace(paper, references=tuple(summaries[paper.id]))


def qmsum(source: Path) -> Assigned:
    for split, meeting, document, _ in _qmsum_meetings(source):
        answers = tuple(sentences_of(query["answer"]) for query in meeting["general_query_list"])
        yield split, replace(document, references=answers)


def qmsum_queries(source: Path) -> Assigned:
    """One document for each specific question. Its labels mark the annotated turns."""
    for split, meeting, document, turns in _qmsum_meetings(source):
        for number, question in enumerate(meeting["specific_query_list"], 1):
            spans = [(int(first), int(last)) for first, last in question["relevant_text_span"]]
            asked = replace(
                document,
                id=f"{document.id}-{number}",
                query=question["query"],
                references=(sentences_of(question["answer"]),),
                labels=tuple(int(any(a <= turn <= b for a, b in spans)) for turn in turns),
            )
            yield split, asked


def _qmsum_meetings(source: Path) -> Iterator[tuple[str, Record, Document, list[int]]]:
    """Each meeting's split, record and transcript, and the number of each sentence's turn."""
    for split, name in ("train", "train"), ("validation", "val"):
        for position, meeting in records(source / f"qmsum/{name}.tar.gz"):
            lines = {
                number: f"{turn['speaker']}: {words}"
                for number, turn in enumerate(meeting["meeting_transcripts"])
                # Annotations such as {vocalsound} are not speech.
                if (words := " ".join(re.sub(r"\{\w+\}", " ", turn["content"]).split()))
            }
            document = text_document(bare_name(position.file), "\n".join(lines.values()))
            numbers, ends = list(lines), list(accumulate(len(line) + 1 for line in lines.values()))
            turns = [numbers[bisect(ends, sentence.start)] for sentence in document.sentences]
            yield split, meeting, document, turns


def frank(source: Path) -> Assigned:
    """Without the articles that REALSumm also holds, which is kept for testing."""
    tested = [letters_and_digits(article.source) for article in Corpus(source / "cnndm/realsumm")]
    for _, record in records(source / "cnndm/frank_articles.tar.gz"):
        letters = letters_and_digits(record["article"])
        probes = [letters[start : start + 60] for start in range(100, 700, 60)]
        if not any(sum(bool(probe) and probe in other for probe in probes) > 5 for other in tested):
            article = text_document(record["id"], record["article"])
            yield (
                _drawn_split(article),
                replace(article, references=(sentences_of(record["bart_reference"]),)),
            )


def realsumm(source: Path) -> Assigned:
    for number, article in enumerate(Corpus(source / "cnndm/realsumm"), 1):
        # The highlights are joined as "first .second".
        highlights = re.split(r"(?<= [.!?])(?=\S)", " ".join(article.references[0]))
        reference = tuple(part for line in highlights for part in sentences_of(line))
        yield "test", replace(article, id=f"realsumm-{number}", references=(reference,))


def govreport(source: Path) -> Assigned:
    reports = Corpus(source / "govreport/gov_report_summ.jsonl.gz", Fields("input", "outputs"))
    for report in {report.source: report for report in reports}.values():  # one is there twice
        yield "test", replace(report, references=tuple(map(sentences_of, report.references[0])))


def as_published(**files: str) -> Callable[[Path], Assigned]:
    """For a corpus that `extsum` reads as it is; here it gets the common layout."""
    return lambda source: (
        (split, document) for split, file in files.items() for document in Corpus(source / file)
    )


CONVERTERS: dict[str, Callable[[Path], Assigned]] = {
    "billsum": as_published(test="billsum/us_train_data.jsonl.gz"),
    "frank": frank,
    "govreport": govreport,
    "longsumm": longsumm,
    "neurips2025": neurips2025,
    "qmsum": qmsum,
    "qmsum_queries": qmsum_queries,
    "realsumm": realsumm,
    "samsum": as_published(
        train="samsum/train.json.gz", validation="samsum/val.json.gz", test="samsum/test.json.gz"
    ),
    "scisummnet": scisummnet,
    "scitldr": as_published(
        train="scitldr/train.jsonl.gz",
        validation="scitldr/dev.jsonl.gz",
        test="scitldr/test.jsonl.gz",
    ),
    "sumpubmed": sumpubmed,
    "talksumm": talksumm,
}


def write_splits(documents: Iterable[tuple[str, Document]], folder: Path) -> dict[str, int]:
    """Returns each split's size. Files take their final names only once they are whole."""
    folder.mkdir(parents=True, exist_ok=True)
    counts: dict[str, int] = {}
    with ExitStack() as stack:
        files = {}
        for split, document in documents:
            if split not in files:
                files[split] = stack.enter_context(gzip.open(folder / f".{split}", "wb", 4))
            files[split].write(json.dumps(_record(document), ensure_ascii=False).encode() + b"\n")
            counts[split] = counts.get(split, 0) + 1
    for split in counts:
        (folder / f".{split}").replace(folder / f"{split}.jsonl.gz")
    return counts


def _record(document: Document) -> dict[str, object]:
    def unwrapped(sentences: Iterable[str]) -> list[str]:
        return [" ".join(sentence.split()) for sentence in sentences]

    references = [unwrapped(reference) for reference in document.references]
    record = {"id": document.id, "text": unwrapped(document.texts), "summary": references[0]}
    sections = [sentence.section for sentence in document.sentences]
    return {
        **record,
        **({"references": references} if references[1:] else {}),
        **({"sections": sections} if any(sections) else {}),
        **({"title": document.title} if document.title else {}),
        **({"query": document.query} if document.query else {}),
        **({"labels": document.labels} if document.labels else {}),
    }


def _texts(archive: Path) -> dict[str, str]:
    return {
        Path(name).name: decode(name, member.read()) for name, member in archive_members(archive)
    }


def _paper(paper: Document) -> Assigned:
    """The paper without its abstract in the body; nothing if either part is missing."""
    body = without_abstract(paper, is_abstract=True, exact_only=False)
    if paper.references[0] and len(body.sentences) >= FEWEST_PAPER_SENTENCES:
        yield _drawn_split(body), body
    else:
        print(f"  left out {paper.id!r}: no abstract or no body")


def _drawn_split(document: Document) -> str:
    """About 90/5/5, by a hash of the closing text, so that copies fall on one side."""
    draw = zlib.crc32(letters_and_digits(document.source)[-2000:]) % 20
    return SPLITS[max(0, draw - 17)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("source", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("names", nargs="*", help=f"default: {', '.join(CONVERTERS)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(CONVERTERS):
        parser.error(f"no converter for {', '.join(sorted(unknown))}")
    for name in arguments.names or CONVERTERS:
        try:
            counts = write_splits(CONVERTERS[name](arguments.source), arguments.out / name)
        except InputError as error:
            parser.exit(1, f"{name}: {error}\n")
        print(
            f"{name}: " + ", ".join(f"{counts[s]} {s}" for s in SPLITS if s in counts), flush=True
        )


if __name__ == "__main__":
    main()
