import pytest

from extsum_jax.errors import InputError
from extsum_jax.readers.files import document_from_bytes
from extsum_jax.readers.sections import skip_sections

PAPER = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE article PUBLIC "-//NLM//DTD JATS (Z39.96) Journal Archiving//EN" "JATS-archive.dtd">
<article xmlns:mml="http://www.w3.org/1998/Math/MathML"><front><article-meta>
<title-group><article-title>Fog and <italic>ferries</italic></article-title></title-group>
<contrib-group><contrib><name><surname>Ruiz</surname><given-names>Ana</given-names></name></contrib>
</contrib-group>
<abstract><title>Summary</title><sec><title>Aims</title><p>We count the fog.</p></sec></abstract>
</article-meta></front>
<body><p>The café is on the pier&mdash;or near it.</p>
<sec><label>1</label><title>Results</title>
<p>We found 10<sup>6</sup> drops of H<sub>2</sub>O<fig><caption><p>The fog is in grey here.</p>
</caption></fig> in each cloud [<xref ref-type="bibr">1</xref>]. It is <strike>not </strike>wet.
The share is <inline-formula><alternatives><tex-math>x</tex-math><mml:math><mml:mfrac>
<mml:mn>1</mml:mn><mml:msup><mml:mi>n</mml:mi><mml:mn>2</mml:mn></mml:msup></mml:mfrac></mml:math></alternatives>
</inline-formula> of all drops.<list><list-item><p>The radar sees through it.</p></list-item>
</list></p><table-wrap><table><tr><td>May</td><td>19</td></tr></table></table-wrap></sec></body>
<back><ack><p>We thank the crew for their help.</p></ack>
<ref-list><ref><mixed-citation>Alder A. Radar in the winter fog.</mixed-citation></ref></ref-list>
</back></article>"""


@pytest.mark.parametrize("suffix", [".nxml", ".xml", ""])
def test_a_paper_has_its_title_sections_and_body(suffix):
    document = document_from_bytes("paper", PAPER.encode("latin-1"), suffix)
    assert document.title == "Fog and ferries"
    assert [(each.section, each.text) for each in document.sentences] == [
        ("Aims", "We count the fog."),
        ("Main text", "The café is on the pier—or near it."),
        ("Results", "We found 10⁶ drops of H₂O in each cloud [1]."),
        ("Results", "It is wet."),
        ("Results", "The share is 1/(n²) of all drops."),
        ("Results", "The radar sees through it."),
    ]
    for aside in ("Ruiz Ana", "in grey here", "May | 19", "We thank", "Alder A."):
        assert aside in document.source
    assert skip_sections(document, ["abstract"]).texts == document.texts[1:]


def test_no_entity_is_expanded_or_read_from_a_file(tmp_path):
    (secret := tmp_path / "secret").write_text("The secret is out.")
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    for entities in (f'<!ENTITY e9 SYSTEM "{secret.as_uri()}">', f'<!ENTITY e0 "ha">{laughs}'):
        text = f"<!DOCTYPE article [{entities}]><article><body><p>&e9;</p></body></article>"
        with pytest.raises(InputError, match="entity"):
            document_from_bytes("paper", text.encode(), ".nxml")


def test_a_paper_cut_short_is_refused():
    with pytest.raises(InputError, match=r"paper: not readable as XML .*line"):
        document_from_bytes("paper", PAPER[:900].encode("latin-1"), ".nxml")
