import io

import docx
import pytest

from extsum_jax.errors import InputError
from extsum_jax.readers.files import document_from_bytes

CUES = [
    (1, "Ana Ruiz", "Good morning. We must decide whether the"),
    (4, "Ana Ruiz", "pier is rebuilt."),
    (67, "bo (he/him)", "It costs < 5% & no more."),
    (70, "Ana Ruiz", "Then we build it."),
]
SAID = [
    ("Ana Ruiz", "00:00:01", "Good morning."),
    ("Ana Ruiz", "00:00:01", "We must decide whether the pier is rebuilt."),
    ("bo (he/him)", "00:01:07", "It costs < 5% & no more."),
    ("Ana Ruiz", "00:01:10", "Then we build it."),
]
RANGE = "00:{m:02}:{s:02}.000 --> 00:{m:02}:{s:02}.900"
LAYOUTS = {
    "Zoom": ("WEBVTT\n\n", "{n}\n" + RANGE + "\n{who}: {words}\n\n"),
    "Teams": ("WEBVTT\n\n", "a1-b2/{n}-0\n" + RANGE + "\n<v {who}>{escaped}</v>\n\n"),
    "styled": (
        "WEBVTT - Board\n\nSTYLE\n::cue { color: red }\n\n",
        "{m:02}:{s:02}.000 --> {m:02}:{s:02}.900 align:start\n<v.loud {who}><i>{escaped}</i>\n\n"
        "NOTE checked\nby ear\n\n",
    ),
    "SubRip": ("", "{n}\n" + RANGE.replace(".", ",") + "\n{{\\an8}}{who}: <b>{words}</b>\n\n"),
    "old Teams text": ("", "0:{m}:{s}.0 --> 0:{m}:{s}.900\n{who}\n{words}\n"),
    "new Teams text": (
        "Board-Meeting Recording\n3 April 2031, 09:00am\n2m 5s\n\nAna Ruiz started transcription\n",
        "\n{who}   {m}:{s:02}\n{words}\n",
    ),
    "Webex": ("WEBVTT\n\n", '{n} "{who}" (77)\n' + RANGE + "\n{words}\n\n"),
    "Zoom captions": ("", "[{who}] 00:{m:02}:{s:02}\n{words}\n\n"),
    "Google Meet": ("Transcript\n", "00:{m:02}:{s:02}\n\n{who}: {words}\n"),
}


def written(layout):
    opening, cue = LAYOUTS[layout]
    return opening + "".join(
        cue.format(
            n=n,
            m=start // 60,
            s=start % 60,
            who=who,
            words=words,
            escaped=words.replace("&", "&amp;").replace("<", "&lt;"),
        )
        for n, (start, who, words) in enumerate(CUES, 1)
    )


def said(document):
    assert all(each.text == document.source[each.start : each.end] for each in document.sentences)
    return [(each.speaker, each.time, each.text) for each in document.sentences]


def subtitles(*cues):
    text = "".join(
        f"{n}\n00:00:{n:02},000 --> 00:00:{n:02},900\n{c}\n\n" for n, c in enumerate(cues)
    )
    return document_from_bytes("film", text.encode(), ".srt")


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16")])
def test_cues_join_into_sentences_with_speaker_and_time(layout, newline, encoding):
    data = written(layout).replace("\n", newline).encode(encoding)
    assert said(document_from_bytes("call", data)) == SAID


@pytest.mark.parametrize("layout", ["old Teams text", "new Teams text"])
@pytest.mark.parametrize("separator", ["\n", "\n\n"])
def test_a_transcript_in_a_word_document(layout, separator):
    file, saved = docx.Document(), io.BytesIO()
    for paragraph in written(layout).split(separator):
        file.add_paragraph(paragraph)
    file.save(saved)
    assert said(document_from_bytes("call", saved.getvalue(), ".docx")) == SAID


@pytest.mark.parametrize("header", ["{who} 0:0{n}", "00:00:0{n} {who}"])
def test_a_bare_name_beside_a_time_is_a_speaker_if_it_comes_back(header):
    names = ["Speaker 1", "Bo Li", "Speaker 1"]
    text = "".join(header.format(n=n, who=who) + "\nIt is so.\n" for n, who in enumerate(names))
    assert [each[0] for each in said(document_from_bytes("call", text.encode()))] == names


def test_timed_lines_join_without_speakers():
    text = b"[00:01] We have one\n[00:02] aim: to sail\n[00:03] by\n[00:04] May."
    assert said(document_from_bytes("talk", text)) == [
        (None, "00:00:01", "We have one aim: to sail by May.")
    ]


def test_sounds_and_notes_are_set_aside_and_a_dash_starts_a_turn():
    document = subtitles("We sail when", "[thunder]", "the fog lifts.", "- Do we\n- Yes, at 10:30")
    assert document.texts == ["We sail when the fog lifts.", "Do we", "Yes, at 10:30"]
    assert "[thunder]" in document.source


def test_a_rare_tag_holds_until_the_next_and_other_colons_are_words():
    document = subtitles(
        "ANA: Look out!", "Reason: fog.", "It is\nthick.", "Go on.", "42", "BO: No."
    )
    assert [(each.speaker, each.text) for each in document.sentences] == [
        *(("ANA", text) for text in ["Look out!", "Reason: fog.", "It is thick.", "Go on. 42"]),
        ("BO", "No."),
    ]


def test_names_in_brackets_are_speakers():
    document = subtitles("[Ana] We sail.", "[Bo] When?", "[Ana] In May.")
    assert [each.speaker for each in document.sentences] == ["Ana", "Bo", "Ana"]


def test_an_interjection_does_not_cut_a_sentence():
    document = subtitles("Ana: We should order the", "Bo: Mm-hmm.", "Ana: radar today.")
    assert document.texts == ["We should order the radar today.", "Mm-hmm."]


def test_a_pause_does_not_end_a_sentence():
    cues = ["We need a radar.", "Which is costly.", "For the winter.", "In May we will…", "Buy it."]
    assert subtitles(*cues, "- But what if…", "- No.").texts == [
        "We need a radar. Which is costly. For the winter.",
        "In May we will… Buy it.",
        "No.",
    ]


def test_rolling_captions_without_stops_are_read_once_and_cut_between_cues():
    lines = [f"line {n} of the talk goes on and on" for n in range(12)]
    text = "WEBVTT\nKind: captions\n\n" + "".join(
        f"00:00:{n:02}.000 --> 00:00:{n:02}.990\n{above}\n<00:00:00.500><c>{line}</c>\n\n"
        for n, (above, line) in enumerate(zip([" ", *lines], lines, strict=False))
    )
    texts = document_from_bytes("talk", text.encode(), ".vtt").texts
    assert texts == [" ".join(lines[start : start + 3]) for start in range(0, 12, 3)]


@pytest.mark.parametrize(
    "text",
    [
        "09:00\nThe doors open.\n09:30\nThe talks begin.\n10:00\nWe rest.",
        "Welcome   9:00\nThe doors open.\nTalks   9:30\nThey begin.",
        "John 3:16\nIt is a verse.\nJohn 3:17\nSo is this.",
        "Psalm 2:1\nIt is so.\nPsalm 3:4\nSo is this.\nJohn 4:1\nAnd this.\nJohn 5:2\nAmen.",
        "The race was run in the rain, and few came.\n\nAnn Lee   2:31\nBo Li   2:45\nAll won.",
        "The album was made in a barn.\nBlue Morning (3:12)\nRain Again (4:05)\nBuy it.",
        "1.3.2031 09:00 - Weather: cold.\n2.3.2031 09:00 - We sailed.\n3.3.2031 09:00 - We sank.",
    ],
)
def test_an_agenda_is_no_transcript(text):
    document = document_from_bytes("notes", text.encode())
    assert document.source == text
    assert not any(each.speaker or each.time for each in document.sentences)


def test_subtitles_without_cues_are_refused():
    with pytest.raises(InputError, match=r"a\.vtt: no cue"):
        document_from_bytes("a.vtt", b"WEBVTT\n\nHello.", ".vtt")


def test_prose_above_a_transcript_is_read():
    text = "Board\n\nThe board met in the hall.\nAll came.\n\n" + written("Zoom captions")
    assert said(document_from_bytes("call", text.encode())) == [
        (None, None, "The board met in the hall."),
        (None, None, "All came."),
        *SAID,
    ]


def test_a_transcript_in_word_keeps_the_meaning_of_raised_and_struck_text():
    file, saved = docx.Document(), io.BytesIO()
    file.add_paragraph("Ana Ruiz   0:03")
    turn = file.add_paragraph("We found 10")
    turn.add_run("6").font.superscript = True
    turn.add_run(" harmless").font.double_strike = True
    turn.add_run(" cells.")
    file.add_paragraph("Bo Li   0:09\nGood.")
    file.save(saved)
    document = document_from_bytes("call", saved.getvalue())
    assert said(document)[0] == ("Ana Ruiz", "00:00:03", "We found 10⁶ cells.")
    assert "harmless" in document.source
