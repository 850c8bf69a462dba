"""How large a document may be. A 500,000-word book has about 3 million characters."""

from extsum_jax.errors import InputError

MAX_CHARACTERS = 10_000_000
MAX_PDF_PAGES = 5_000
MAX_HTML_TAGS = 1_000_000
MAX_XML_TAGS = 4_000_000
MAX_TEXT_FILE_BYTES = 30_000_000  # plain text and markup
MAX_MAIL_BYTES = 100_000_000  # with its attachments
MAX_BINARY_FILE_BYTES = 500_000_000  # PDF and zipped formats, which hold pictures
MAX_UNZIPPED_BYTES = 100_000_000  # of the text in DOCX, PPTX and EPUB
MAX_QUERY_CHARACTERS = 10_000  # time and memory grow with its length times the document's


def check_size(id: str, size: int, limit: int = MAX_CHARACTERS, unit: str = "characters") -> None:
    if size > limit:
        raise InputError(
            f"{id}: too large, with more than {limit:,} {unit}. "
            "Split it into parts and summarize each."
        )


def check_query(place: object, query: str) -> None:
    if len(query) > MAX_QUERY_CHARACTERS:
        raise InputError(
            f"{place}: the query has more than {MAX_QUERY_CHARACTERS:,} characters. Shorten it."
        )
