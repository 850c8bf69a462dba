"""Every format that is read or refused, and how a file's format is told."""

import io
import zipfile
from typing import NamedTuple

import regex

from extsum_jax.errors import InputError
from extsum_jax.readers.limits import MAX_BINARY_FILE_BYTES, MAX_MAIL_BYTES, MAX_TEXT_FILE_BYTES


class Format(NamedTuple):
    """A format has either a reader or a remedy."""

    name: str
    suffixes: str  # with spaces between them
    signature: str = "(?!)"  # a pattern that matches the start of `_opening`
    reader: str = ""  # "module.function" in this package, imported when a file needs it
    takes_text: bool = True  # or bytes: the reader is called with the id and one of these
    limit: int = MAX_TEXT_FILE_BYTES
    includes_files: bool = False  # then the reader is given the file's folder too
    remedy: str = ""

    @property
    def is_binary(self) -> bool:
        return self.limit == MAX_BINARY_FILE_BYTES


def _binary(name: str, suffixes: str, signature: str, reader: str) -> Format:
    return Format(name, suffixes, signature, reader, False, MAX_BINARY_FILE_BYTES)


def _refused(name: str, suffixes: str, signature: str, remedy: str) -> Format:
    return Format(name, suffixes, signature, limit=MAX_BINARY_FILE_BYTES, remedy=remedy)


def _refused_text(name: str, suffixes: str, remedy: str, signature: str = "(?!)") -> Format:
    return Format(name, suffixes, signature, remedy=remedy)


_ZIP, _OLE = r"PK\x03\x04", r"\xd0\xcf\x11\xe0"
_PROLOG = r"\s*+(?:<\?.*?\?>\s*|<!--.*?-->\s*)*+"
_HEADER = r"(?:[\w-]+:[^\n]*\n(?:[ \t][^\n]*\n)*+)"
_MAIL = rf"(?i){_HEADER}*?(?:received|message-id|mime-version|return-path): [<\w(]\S"
_JATS = rf"{_PROLOG}<(?:!DOCTYPE (?:article|pmc-)|pmc-articleset|article\b.*<front\b)"
_AS_DOCX, _AS_PPTX = "Save it as DOCX or PDF.", "Save it as PPTX or PDF."
_UNPACK = "Unpack it, and give the files in it."
_AS_TEXT = "Convert it to Markdown, as with pandoc, or add --input-format txt to read it as it is."

TEXT = Format("plain text", ".txt .text", reader="conversations.transcripts.any_text_document")
# The first signature to match wins.
# fmt: off
FORMATS = (
    TEXT,
    Format("Markdown", ".md .markdown", reader="markdown.markdown_document"),
    Format("HTML", ".html .htm .xhtml", rf"(?i){_PROLOG}<(?:!doctype html|html|head>|body\b)",
           "html.html_document", takes_text=False),
    Format("JATS XML", ".nxml .jats .xml", _JATS, "jats.jats_document", takes_text=False),
    Format("LaTeX", ".tex .latex .ltx", r"(?:\s*+[%\\][^\n]*)*?\s*+\\document(?:class|style)\b",
           "latex.document.latex_document", includes_files=True),
    Format("WebVTT", ".vtt", r"\s*WEBVTT\b", "conversations.transcripts.subtitles_document"),
    Format("SubRip", ".srt .sbv", reader="conversations.transcripts.subtitles_document"),
    _refused_text("a web archive (MHTML)", ".mht .mhtml .webarchive", "Save the page as HTML.",
                  r"From: <Saved by"),
    Format("mail", ".eml .mbox", rf"{_MAIL}|From \S+ [^\n]*\d\d:\d\d[^\n]*\n{_HEADER}",
           "conversations.mail.mail_document", takes_text=False, limit=MAX_MAIL_BYTES),
    _binary("PDF", ".pdf", r"\s*%PDF-", "pdf.document.pdf_document"),
    _binary("DOCX", ".docx .docm .dotx", rf"{_ZIP}.*\nword/",
            "conversations.word.any_docx_document"),
    _binary("PPTX", ".pptx .pptm .ppsx .potx", rf"{_ZIP}.*\nppt/", "pptx.pptx_document"),
    _binary("EPUB", ".epub", rf"{_ZIP}.*\nMETA-INF/container\.xml", "epub.epub_document"),
    _refused("an OpenDocument file (ODT, ODP or ODS)", ".odt .ott .fodt .odp .fodp .ods .odg",
             rf"{_ZIP}.*\nMETA-INF/manifest\.xml", "Save it as DOCX, PPTX, XLSX or PDF."),
    _refused("an Excel workbook", ".xlsx .xlsm .xls .xlsb", rf"{_ZIP}.*\nxl/|{_OLE}.*\nWorkbook",
             "Give it as a corpus, by the path of an .xlsx or .csv file."),
    _refused("an Apple Pages, Keynote or Numbers file", ".pages .key .numbers",
             rf"{_ZIP}.*\nIndex/Document\.iwa", "Export it as DOCX, PPTX or PDF."),
    _refused("an Office file with a password", "", rf"{_OLE}.*\nEncryptedPackage",
             "Save it again without the password."),
    _refused("an Outlook file (MSG or PST)", ".msg .pst .ost", rf"!BDN|{_OLE}.*\n__substg",
             "Save the mail as .eml or .mbox."),
    _refused("an old Word file (DOC)", ".doc .dot", rf"{_OLE}.*\nWordDocument", _AS_DOCX),
    _refused("an old PowerPoint file (PPT)", ".ppt .pps", rf"{_OLE}.*\nPowerPoint", _AS_PPTX),
    _refused("Rich Text (RTF)", ".rtf", r"\s*\{\\rtf", _AS_DOCX),
    _refused("a WordPerfect file", ".wpd", r"\xffWPC", _AS_DOCX),
    _refused("PostScript, DVI, DjVu or XPS", ".ps .eps .dvi .djvu .xps .oxps",
             r"%!PS|\xf7\x02|AT&TFORM", "Convert it to PDF."),
    _refused("a Kindle or FictionBook e-book", ".mobi .azw .azw3 .kfx .fb2", r".{60}BOOKMOBI",
             "Convert it to EPUB."),
    _refused("an image", ".png .jpg .jpeg .gif .tif .tiff .bmp .webp .heic .avif .svg",
             r"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|\0...ftyp(?:hei|avif)",
             "Recognize its text first, with an OCR program."),
    _refused("audio or video", ".mp3 .m4a .wav .flac .ogg .opus .aac .mp4 .mov .mkv .webm .avi",
             r"ID3[\x02-\x04]|RIFF....(?:WAVE|AVI )|fLaC[\0\x80]|OggS\0|\0...ftyp|\x1aE\xdf\xa3",
             "Transcribe it first, and give the .vtt or .srt file."),
    _refused("a ZIP archive", ".zip", _ZIP, _UNPACK),
    _refused("an archive or a compressed file", ".gz .tgz .bz2 .xz .zst .tar .7z .rar",
             r"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\(\xb5/\xfd|7z\xbc\xaf|Rar!\x1a|.{256}\0ustar", _UNPACK),
    _refused_text("a Jupyter notebook", ".ipynb",
                  "Convert it with `jupyter nbconvert --to markdown`.", r'\s*\{\s*"cells":'),
    _refused_text("JSON", ".json .jsonl", "Give a corpus by the path of a .json or .jsonl file.",
                  r'\s*+(?:\[\s*)?\{\s*"[^"\n]*"\s*:'),
    _refused_text("SubStation or TTML subtitles", ".ass .ssa .ttml .dfxp",
                  "Convert them to .srt or .vtt.", r"\[Script Info\]"),
    _refused_text("XML other than JATS", ".rss .atom .tei .dita .dbk .opml",
                  "Convert it to HTML or Markdown, as with pandoc.", r"\s*<\?xml\b"),
    _refused_text("a calendar or address card", ".ics .vcf", "Copy its notes into a text file.",
                  r"BEGIN:V(?:CALENDAR|CARD)"),
    _refused_text("reStructuredText", ".rst", _AS_TEXT),
    _refused_text("AsciiDoc", ".adoc .asciidoc", _AS_TEXT),
    _refused_text("Org markup", ".org", _AS_TEXT),
    _refused_text("wiki markup", ".wiki .mediawiki .textile", _AS_TEXT),
    _refused_text("Typst", ".typ", _AS_TEXT),
    _refused_text("Texinfo", ".texi .texinfo", _AS_TEXT, r"\\input texinfo"),
    _refused_text("roff", ".man .roff .nroff", _AS_TEXT, r"""[.']\\"|\.TH """),
    _refused_text("Markdown with code in it", ".rmd .qmd .mdx", "Add --input-format md."),
    _refused_text("a bibliography", ".bib .ris .nbib", "Export its abstracts as a .csv file."),
    _refused_text("source code or settings", ".py .js .ts .c .h .cpp .java .go .rs .rb .php .sh"
                  " .sql .css .sty .cls .yaml .yml .toml .ini",
                  "Add --input-format txt to read it as it is.", r"#!/"),
)
# fmt: on
_BY_SUFFIX = {suffix: each for each in FORMATS for suffix in each.suffixes.split()}
DOCUMENT_SUFFIXES = frozenset(suffix for suffix, each in _BY_SUFFIX.items() if each.reader)
_OPENING_BYTES = 16_000
_OLE_STREAMS = ("EncryptedPackage", "__substg", "WordDocument", "PowerPoint Document", "Workbook")


def named_format(name: str) -> Format:
    """The format that a user names by its suffix, with or without the dot."""
    suffix = "." + name.lower().removeprefix(".")
    if suffix not in _BY_SUFFIX:
        names = ", ".join(each.suffixes.split()[0][1:] for each in FORMATS if each.reader)
        raise InputError(f"unknown input format {name!r}; choose one of {names}")
    return _BY_SUFFIX[suffix]


def detect_format(data: bytes, suffix: str) -> Format:
    """A binary signature outranks the suffix; any signature does if the suffix says little."""
    named = _BY_SUFFIX.get(suffix.lower(), TEXT)
    opening = _opening(data)
    found = next((each for each in FORMATS if regex.match(f"(?s){each.signature}", opening)), None)
    if found is None or (found.signature == _ZIP and named.is_binary):  # as a damaged DOCX is
        return named
    is_vague = named is TEXT or suffix.lower() in (".xml", ".doc")  # a .doc is often HTML
    return found if found.is_binary or is_vague else named


def _opening(data: bytes) -> str:
    """The first bytes as characters, or a container's mark and the names in it, one per line."""
    start = data[:_OPENING_BYTES]
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):
        return start.decode("utf-16", "replace")
    opening = start.removeprefix(b"\xef\xbb\xbf").decode("latin-1")
    if regex.match(_OLE, opening):
        streams = (name for name in _OLE_STREAMS if name.encode("utf-16-le") in data)
        return "\n".join([opening[:4], *streams])
    if regex.match(_ZIP, opening):
        try:
            return "\n".join([opening[:4], *zipfile.ZipFile(io.BytesIO(data)).namelist()])
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            return opening[:4]
    return opening
