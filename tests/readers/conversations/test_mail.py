from email.message import EmailMessage

import pytest

from extsum_jax.errors import InputError
from extsum_jax.readers.files import document_from_bytes

OWN = ["The café reopens on Friday.", "Please bring the keys."]
BODY = "Hi Bo,\n\nThe café reopens on Friday. Please\nbring the keys.\n"


def mail(body, sender="Ana Núñez <ana@example.org>", subject="Re: Café", **content):
    message = EmailMessage()
    message["From"], message["Subject"] = sender, subject
    message["Date"], message["Received"] = "Thu, 3 Apr 2031 09:05:00 +0200", "from a by b"
    message.set_content(body, **content)
    return message


def read(message):
    return document_from_bytes("mail", bytes(message), ".eml")


@pytest.mark.parametrize("cte", ["base64", "quoted-printable", "8bit"])
@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-15"])
def test_the_sender_date_and_subject_are_fields(cte, charset):
    document = document_from_bytes("-", bytes(mail(BODY, cte=cte, charset=charset)))
    assert (document.title, document.texts) == ("Re: Café", OWN)
    assert {(each.speaker, each.time, each.section) for each in document.sentences} == {
        ("Ana Núñez", "2031-04-03 09:05", "Café")
    }


@pytest.mark.parametrize(
    "rest",
    [
        "-- \nAna Núñez\nWe keep the harbour safe for you.",
        "Best regards,\nAna Núñez\nHead of Operations | Harbour Ltd.\n+44 20 7946 0000",
        "Ana\n\nSent from my iPhone",
        "This e-mail is confidential and intended solely\nfor the addressee. Delete it.",
        "On Wed, 2 Apr 2031 at 10:00, Bo Li <\nbo@example.org> wrote:\n\n> It is shut.\n>> Is it?",
        "Am 02.04.2031 um 10:00 schrieb Bo Li:\n> Es ist zu.",
        "On 2 Apr 2031, Bo <bo@example.org> wrote:\nIt is shut.",
        "-----Original Message-----\nFrom: Bo\n\nIt is shut.",
        "________\nFrom: Bo Li <bo@example.org>\nSent: Wednesday\nTo: Ana\n\nIt is shut.",
    ],
)
def test_quotations_and_signatures_stay_in_the_source_only(rest):
    document = read(mail(f"{BODY}\n{rest}"))
    assert document.texts == OWN
    assert rest.split()[-1] in document.source


def test_answers_between_quotations_and_after_thanks_are_read():
    body = "> When?\nOn Friday.\n\n> Who?\nThanks!\n\nI will ask them.\n\nAna\n\nPS: Call me."
    assert read(mail(body)).texts == [
        "On Friday.",
        "I will ask them.",
        "PS: Call me.",
    ]


@pytest.mark.parametrize("quote", ["", "> "])
def test_a_forwarded_message_is_read_in_its_authors_name(quote):
    lines = ["From: Li, Bo <bo@example.org>", "Date: 2 Apr", "Subject: Pier", "", "It is shut."]
    body = "See below.\n\nBegin forwarded message:\n\n" + "\n".join(quote + line for line in lines)
    assert [(each.speaker, each.text) for each in read(mail(body)).sentences] == [
        ("Ana Núñez", "See below."),
        ("Li, Bo", "It is shut."),
    ]


def test_html_mail_is_read_when_the_plain_part_is_a_stub_and_attachments_are_named():
    message = mail("")
    message.add_alternative(
        "<div>Hi Bo,</div><div>The café reopens on <b>Friday</b>. Please bring the keys.</div>"
        '<div class="gmail_signature">Safe harbours for all.</div><div>On 2 Apr, Bo wrote:</div>'
        "<blockquote><p>It is shut.</p><blockquote>Is it?</blockquote></blockquote>",
        subtype="html",
    )
    message.add_attachment("Not the body.", filename="notes.txt")
    document = read(message)
    assert document.texts == OWN
    assert "It is shut." in document.source
    assert "Attachment, not read: notes.txt" in document.source


def test_flowed_lines_are_joined():
    data = b"Content-Type: text/plain; format=flowed\n\nWe meet in \nMay, at \nVigo.\n-- \nAna"
    assert document_from_bytes("mail", data, ".eml").texts == ["We meet in May, at Vigo."]


def test_a_mailbox_is_one_document():
    messages = [mail("The pier is shut.\n\n>From May it opens."), mail("Good.", "bo@example.org")]
    data = b"\n".join(b"From a@b Thu Apr  3 09:00:00 2031\n" + bytes(each) for each in messages)
    assert [each.line for each in document_from_bytes("-", data).sentences] == [
        "[2031-04-03 09:05] Ana Núñez: The pier is shut.",
        "[2031-04-03 09:05] Ana Núñez: From May it opens.",
        "[2031-04-03 09:05] bo@example.org: Good.",
    ]


@pytest.mark.parametrize("data", [b"Content-Type: message/rfc822\n\n", b'Content-Type: a;b="'])
def test_parts_or_parameters_without_end_are_refused(data):
    with pytest.raises(InputError, match="a header is damaged, or its parts nest too deeply"):
        document_from_bytes("mail", data * 3000, ".eml")


@pytest.mark.parametrize(
    "between",
    ["From: Vigo\nTo: Cangas\nDate: 3 May", "--", "This message is intended for the crew."],
)
def test_what_only_looks_like_the_end_of_a_mail_is_read_past(between):
    assert read(mail(f"{BODY}\n{between}\n\nWe sail at dawn.")).texts[-1] == "We sail at dawn."
