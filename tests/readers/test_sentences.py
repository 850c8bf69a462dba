import random
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extsum_jax.readers.sentences import sentence_spans


def split(text):
    return [text[start:end] for start, end in sentence_spans(text)]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Some birds, e.g. Arctic terns, migrate.", "Others stay."],
        ["Lee et al. (2019) saw it in Fig. 3 and Eq. 4.", "It rose by 3.5 points."],
        ["Ask Dr. Who or Mrs. Hudson.", "They know."],
        ["the cat sat.", "the dog ran!", "did it?", "yes."],
        ["we used it ( e.g . , x ) .", "lee et al . found 3 . 5 in fig . 3 here .", "it works ."],
        ["See example.com or Node.js for more.", "It is free."],
        ['He said "Go home.', 'It is late."', "Then he left."],
        ['"Why?" he asked.', "Nobody knew."],
        ["It's the boys' ball.", "We can't go.", "It isn't ours."],
        ["No.", "That is OK.", "No. 5 is next."],
        ["It works.[1]", "We minimize f(x).", "Then we stop."],
        ["1. Open the lid.", "2. Pour the water."],
        ["The 😀 came first.", "Offsets still count code points."],
        ["यह एक वाक्य है।", "वह दूसरा है।"],
        ["هل هذا جيد؟", "نعم هو جيد."],
        ["Это первое предложение.", "Это второе."],
        ["He joined the Bur. of Stat. in May.", "The govt. paid him."],
        ["We met Cllr. Shaw and Ms. Lane at 4 p.m. Friday.", "It was late at 9 p.m.", "We left."],
        ["It is on Oak Blvd.", "The bus stops there.", "It runs at 50 Hz.", "Nobody minds."],
        ["See Docket No. FAA–12 and Art. XIV for that.", "No.", "I will not."],
        ["Tar harms the skin.12", "Soap helps (a bit).3,4", "It is 3.5 Times.²", "Few wash."],
        ["It fades with age.(7)", "It is rare.³˒⁴", "Few know. [citation needed]", "We do."],
        ["Both need vitamin D.", "Growth was slow."],
        ["It opened in 1902. [7]", "It shut. [8][9]", "Few know why.[note 1]", "That is all."],
        ["It opened in 1902.[citation needed]", "It shut.¹⁻³", "That is all."],
        ['"Stop!" Mr. Lane shouted.', '"Why?"', 'Ann said, "Go."', "They went."],
        ["See vol. II, para. 2 for the price incl. VAT.", "Do this: a. Lift it.", "b. Pour it."],
        ["Er kam zur Tür.", "»Wohin?«", "Keiner wusste es."],
        ["Take two steps: 1. Lift the lid.", "2. Pour it."],
        ["Im 19. Jahrhundert kostete es 3 Mrd. Mark.", "Es hat viele Mitglieder.", "98 sind alt."],
        ["M. Roux est né en 50 av. J.-C. à Lyon.", "Il a dit : «\u202fJe pars.\u202f»", "Il part."],
        ["La Sra. Ruiz llegó con el Dr. Gil.", "¿Quién lo sabe?", "Nadie lo dijo."],
        ["В 1990 г. там жило 5 тыс. человек.", "«Где он?» — спросил А. П. Орлов.", "Все молчали."],
        ["Τι ώρα είναι τώρα;", "Όχι, δεν ξέρω.", "Ο κ. Νίκος έφυγε."],
        ["ខ្ញុំទៅផ្សារ។", "គាត់នៅផ្ទះ។"],
    ],
)
def test_sentences_joined_by_spaces_come_apart(sentences):
    assert split(" ".join(sentences)) == sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["It ended.", "Then it began!", "Why?"],
        ["我们来了。", "他们走了！", "“好的。”", "你呢？"],
        ["“你去哪儿？”老王问。", "5点回来。"],
        ["「雨だ。」と彼は言った。", "2人は帰った。", "PCは残した。"],
    ],
)
def test_sentences_with_no_space_between_come_apart(sentences):
    assert split("".join(sentences)) == sentences


def test_a_speaker_tag_stays_with_the_first_sentence_of_its_turn():
    text = "#Person1#: Hi. Are you well\n#Person2#: yes #Person1#: Good.\nDr. B: ... Thanks. Bye"
    assert split(text) == [
        "#Person1#: Hi.",
        "Are you well",
        "#Person2#: yes",
        "#Person1#: Good.",
        "Dr. B: ... Thanks.",
        "Bye",
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_wrapped_lines_do_not_end_sentences(newline):
    first = f"The survey of the northern coast was paid for by the{newline}Harbour Trust."
    second = f"It took four years and was finished in{newline}1998."
    assert split(f"{first} {second}{newline * 2}next one") == [first, second, "next one"]


def test_a_narrow_column_is_unwrapped_but_a_narrow_list_is_not():
    column = "The ferry sails from\nNorth Pier each day at\nnoon, and returns on\nSunday."
    assert split(column) == [column]
    assert len(split("Call the harbour office\nBook the noon ferry\nPack the tent.")) == 3


def test_a_sentence_before_a_label_is_no_speakers_name():
    assert split("Look. Reason: fog.") == ["Look.", "Reason: fog."]


def test_bullets_and_short_lines_are_sentences():
    assert split("Bring:\n- two tents\n- a stove that works\n  in the wind\n• Maps") == [
        "Bring:",
        "two tents",
        "a stove that works\n  in the wind",
        "Maps",
    ]
    assert split("buy milk\ncall the bank") == ["buy milk", "call the bank"]


def test_a_transcript_is_cut_where_a_speaker_would_pause():
    units = [
        "okay today we are going to look at the budget for the new library building",
        "so the roof turned out to cost twice as much as the first estimate said",
        "but the council has agreed to pay the difference out of its reserves",
    ]
    assert split(" ".join(units)) == units


@pytest.mark.parametrize("text", ["word " * 500, "今天我们讨论预算问题" * 50, "วันนี้อากาศดีมาก " * 50])
def test_unpunctuated_text_gives_units_of_readable_length(text):
    assert all(15 <= len(unit) <= 150 for unit in split(text))


def test_a_long_sentence_with_clauses_stays_whole():
    sentence = "The tenant shall " + "keep the yard clean and the gate shut, " * 20 + "and pay."
    assert split(sentence) == [sentence]


@pytest.mark.parametrize("unit", ["1, ", "[1] ", '"a. B" (c. ', "我们来了。", ".", " "])
def test_long_repetitions_finish(unit):
    assert split(f"It starts. See [{unit * 20_000}] here. It ends.")[-1] == "It ends."


def test_a_long_paragraph_loses_no_cut_between_windows():
    rng = random.Random(0)
    sentences = [f"Dr. Who saw {'many ' * rng.randrange(25)}stars." for _ in range(1000)]
    assert split(" ".join(sentences)) == sentences


FRAGMENTS = [
    *"aZ3.!?,:\"'()[]#-•。我😀\n\r\t\0\x1c\xa0 ",
    "e.g.",
    "Tom: ",
    "#Person1#:",
    "1. ",
    "so ",
]


@settings(derandomize=True, deadline=None, max_examples=400, database=None)
@given(st.text() | st.lists(st.sampled_from(FRAGMENTS), max_size=120).map("".join))
def test_spans_are_ordered_trimmed_and_lose_no_letter(text):
    spans, sentences = sentence_spans(text), split(text)
    assert all(before[1] <= after[0] for before, after in pairwise(spans))
    assert all(sentence and sentence == sentence.strip() for sentence in sentences)
    assert [*filter(str.isalnum, "".join(sentences))] == [*filter(str.isalnum, text)]
