"""Small zipped documents."""

import io
import zipfile

_OFFICE = "http://schemas.openxmlformats.org"
_SPACES = (
    f'xmlns:a="{_OFFICE}/drawingml/2006/main" xmlns:p="{_OFFICE}/presentationml/2006/main" '
    f'xmlns:r="{_OFFICE}/officeDocument/2006/relationships"'
)


def zipped(members):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return saved.getvalue()


def shape(text, role="body"):
    return (
        f'<p:sp><p:nvSpPr><p:nvPr><p:ph type="{role}"/></p:nvPr></p:nvSpPr>'
        f"<p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>"
    )


def _relations(targets):
    links = (f'<Relationship Id="r{n}" Target="{target}"/>' for n, target in enumerate(targets))
    return f"<Relationships>{''.join(links)}</Relationships>"


def pptx(slides, notes=None, hidden=()):
    """The members are numbered against the order of the slides, as after moving them."""
    names = [f"slide{99 - n}.xml" for n in range(len(slides))]
    entries = "".join(f'<p:sldId id="{256 + n}" r:id="r{n}"/>' for n in range(len(slides)))
    members = {
        "ppt/presentation.xml": f"<p:p {_SPACES}><p:sldIdLst>{entries}</p:sldIdLst></p:p>",
        "ppt/_rels/presentation.xml.rels": _relations(f"slides/{name}" for name in names),
    }
    for number, (name, shapes) in enumerate(zip(names, slides, strict=True), 1):
        show = int(number not in hidden)
        members[f"ppt/slides/{name}"] = f'<p:sld {_SPACES} show="{show}">{shapes}</p:sld>'
        if note := (notes or {}).get(number):
            members[f"ppt/slides/_rels/{name}.rels"] = _relations([f"../notesSlides/{name}"])
            members[f"ppt/notesSlides/{name}"] = f"<p:notes {_SPACES}>{shape(note)}</p:notes>"
    return zipped(members)


def epub(chapters, others=None):
    numbers = range(9, 9 - len(chapters), -1)
    items = "".join(f'<item id="c{n}" href="part%20{n}.xhtml"/>' for n in sorted(numbers))
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    members = {
        "META-INF/container.xml": '<container><rootfile full-path="book/a.opf"/></container>',
        "book/a.opf": "<package><metadata><title>The Ferry</title></metadata>"
        f"<manifest>{items}</manifest><spine>{spine}</spine></package>",
    }
    for n, body in zip(numbers, chapters, strict=True):
        members[f"book/part {n}.xhtml"] = f"<html><head><title/></head><body>{body}</body></html>"
    return zipped(members | (others or {}))
