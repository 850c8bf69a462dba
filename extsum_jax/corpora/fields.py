"""The names under which records keep their text, their summaries and their id."""

import re
from dataclasses import dataclass, field

# In order of preference, as `column_key` spells them.
TEXT_NAMES = (
    *("text", "articletext", "article", "document", "dialogue", "dialog", "conversation"),
    *("transcript", "fulltext", "body", "content", "report", "story", "sentences"),
    *("sourcetext", "inputtext"),
)
SUMMARY_NAMES = (
    *("summary", "abstracttext", "abstract", "highlights", "referencesummary", "goldsummary"),
    *("summarytext", "targettext", "tldr"),
)
# Tables keep all sorts of things under these, so they count only where they hold prose.
COMMON_TEXT_NAMES = (
    *("doc", "src", "input", "source", "description", "message", "notes", "comment", "review"),
)
COMMON_SUMMARY_NAMES = ("tgt", "target", "reference", "output")
SEVERAL_SUMMARIES_NAMES = ("references", "summaries")
ID_NAMES = ("id", "articleid", "fname", "docid", "documentid", "paperid", "billid", "uid")
NO_FIELD = "none"  # as the query's field: a `query` column is there for another purpose


@dataclass(frozen=True)
class Fields:
    """Names that the user gave; None looks for the usual ones."""

    text: str | None = None
    summary: str | None = None
    # Fingerprints hash the repr, which must stay as it was for corpora that use neither.
    query: str | None = field(default=None, repr=False)
    id: str | None = field(default=None, repr=False)

    @property
    def column_keys(self) -> frozenset[str]:
        given = [column_key(name) for name in (self.text, self.summary) if name]
        texts, summaries = TEXT_NAMES + COMMON_TEXT_NAMES, SUMMARY_NAMES + COMMON_SUMMARY_NAMES
        return frozenset([*given, *texts, *summaries, *ID_NAMES, "labels"])


def column_key(name: str) -> str:
    """The name without case, spaces or underscores: "articletext" for "Article Text"."""
    return re.sub(r"[\W_]+", "", name.casefold())


def is_abstract(name: str) -> bool:
    return column_key(name).startswith("abstract")
