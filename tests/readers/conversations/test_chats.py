import pytest

from extsum_jax.document import Document
from extsum_jax.readers.conversations.tags import with_speakers
from extsum_jax.readers.files import document_from_bytes
from extsum_jax.summarizing.texts import as_document
from extsum_jax.summary import Summary

HEADERS = [
    ("{time} - {who}: ", "03/04/2031, 09:01"),
    ("{time} - {who}: ", "4/3/31, 9:01\u202fPM"),
    ("{time} - {who}: ", "03.04.31, 09:01"),
    ("{time} - {who}: ", "3/4/31 9:01 p. m."),
    ("{time} - {who}: ", "2031/4/3 下午9:01"),
    ("{time}: {who}: ", "03/04/2031 09:01:05"),
    ("\u200e[{time}] ~\u202f{who}: ", "03.04.31, 09:01:05"),
    ("[{time}] {who}: ", "3.4.2031 klo 9.01.05"),
    ("[{time}] {who}: ", "09:01, 03/04/2031"),
    ("{time}\t{who}:\t", "00:01:05"),
    ("{time}\t From  {who} : ", "09:01:05"),
    ("{time} From {who} to Everyone:\n\t", "09:01:05"),
    ("{time} From {who} To Cy(Direct Message):\n\t", "2031-04-03 09:01:05"),
]


@pytest.mark.parametrize(("header", "time"), HEADERS)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_each_message_has_its_sender_and_no_notice_is_a_candidate(header, time, newline):
    messages = [
        ("Ana Ruiz", "<Media omitted>"),
        ("Ana Ruiz", "The pier is shut. Note: we meet at 10:30"),
        ("+44 7700 900123", "\u200eBild weggelassen"),
        ("+44 7700 900123", 'Replying to "The pier is..."\n\nfine by me\n\nbring the keys'),
        ("bo", 'Reacted to "fine by me" with 👍'),
        ("bo", "IMG-2031.jpg (file attached)\nhere is the wall <This message was edited>"),
        ("bo", "This message was deleted"),
    ]
    text = "".join(header.format(time=time, who=who) + words + "\n" for who, words in messages)
    document = document_from_bytes("chat", text.replace("\n", newline).encode(), ".txt")
    assert document.source == text.replace("\n", newline)
    assert [
        (each.speaker, document.source[each.start : each.end]) for each in document.sentences
    ] == [
        ("Ana Ruiz", "The pier is shut."),
        ("Ana Ruiz", "Note: we meet at 10:30"),
        ("+44 7700 900123", "fine by me"),
        ("+44 7700 900123", "bring the keys"),
        ("bo", "here is the wall"),
    ]
    assert {each.time for each in document.sentences} == {" ".join(time.split())}


def test_a_chat_given_as_a_string_is_read_alike():
    text = "3/4/31, 09:00 - Ana added Bo\n3/4/31, 09:01 - Bo: hello all\n"
    assert [each.line for each in as_document(text, "0").sentences] == [
        "[3/4/31, 09:01] Bo: hello all"
    ]


@pytest.mark.parametrize(("ana", "bo"), [("Ana", "Dr. Bo Li"), ("#Person1#", "#Person2#")])
def test_a_dialogue_keeps_its_tags_and_shows_each_name_once(ana, bo):
    document = as_document(f"{ana}: Hello. The pier is shut.\n{bo}: Why? {ana} knows.", "0")
    assert document.texts == [f"{ana}: Hello.", "The pier is shut.", f"{bo}: Why?", f"{ana} knows."]
    assert str(Summary(document, (0, 1, 2, 3), (0.0,) * 4)).split("\n") == [
        f"{ana}: Hello.",
        f"{ana}: The pier is shut.",
        f"{bo}: Why?",
        f"{bo}: {ana} knows.",
    ]


def test_a_list_of_sentences_and_markdown_have_speakers_too():
    listed = with_speakers(
        Document.from_sentences("0", ["Ana (00:12): Hi.", "Sit.", "Bo: Yes.", "Ana: So."])
    )
    assert [(each.speaker, each.time) for each in listed.sentences[1:3]] == [
        ("Ana", "00:12"),
        ("Bo", None),
    ]
    marked = document_from_bytes("0", b"**Ana:** Hi. Sit down.\n\n**Bo:** I will.", ".md")
    assert [each.speaker for each in marked.sentences] == ["Ana", "Ana", "Bo"]


@pytest.mark.parametrize(
    "text",
    [
        "Background: Fog is common.\nMethods: We counted.\nResults: It is. Very much so.",
        "Step 1: Open it.\nStep 2: Close it. Then rest.",
        "It rained.\n\nWe left.\n\nParis: a city.\n\nRome: another.\n\nWe came home.",
    ],
)
def test_labels_are_no_speakers(text):
    assert not any(each.speaker for each in as_document(text, "0").sentences)


def test_angle_brackets_that_the_sender_typed_are_no_notice():
    text = "3/4/31, 09:00 - Ana: use List<String>\n3/4/31, 09:01 - Bo: see <Appendix B>\n"
    assert as_document(text, "0").texts == ["use List<String>", "see <Appendix B>"]
