"""The default model on the inputs that trip summarizers up."""

import pytest

import extsum_jax
from extsum_jax.readers.limits import MAX_CHARACTERS

REPORT = [
    "The council met on Monday to decide the future of the old harbour bridge.",
    "Yes.",
    "Engineers had found that salt water has eaten deep into the steel of its supports.",
    "See above.",
    "A repair would close the bridge for a year and cost nearly as much as a new one.",
    "x = 3 + y",
    "The council voted to build a new bridge and to keep the old one open for walkers.",
    "Work on the new bridge, "
    + "which shops, schools and ferries all depend on, " * 40
    + "starts in May.",
]
TRANSCRIPT = (
    "okay so today we want to talk about the budget for next year and i think the main problem is"
    " that the heating costs went up a lot so we need to find savings somewhere else um one idea "
    "was to close the second office on fridays because almost nobody comes in and the other idea "
    "was to renew the laptops every four years instead of every three and then we also have the "
    "question of the summer party which people really like so i would keep that and finally we "
    "should ask the landlord about new windows because that would bring the heating costs down "
    "for good right so let us vote on the friday closing first and then come back to the laptops "
    "next week"
)
BULLETS = """- Move the team to the new office by March
- Order desks and chairs for the new office
- Tell customers the new address
- Cancel the old lease
- Test the network in the new office before the move
- Plan a small opening party
- Update the address on the website
- Return the old keys"""
CHINESE = (
    "市议会周一开会讨论旧港口大桥的未来。工程师发现海水已经严重腐蚀了大桥的钢结构。"
    "维修需要封桥一年，费用几乎和新建一座桥一样高。许多居民担心封桥会影响上班和上学。"
    "议会最终决定修建一座新桥，并把旧桥留给行人。新桥将在五月开工。工程预计需要三年。渡轮公司表示将增加班次。"
)


@pytest.fixture(scope="module", params=["general", "dialogue"])
def summarize(request):
    return extsum_jax.load(request.param)


def test_n_sentences_are_exactly_n_and_no_length_filter_hides_one(summarize):
    repeated = [*REPORT, REPORT[6], REPORT[6].upper()]
    for count in range(1, len(repeated) + 1):
        texts = [each.text.lower() for each in summarize(repeated, sentences=count).sentences]
        assert len(texts) == len(set(texts)) == min(count, len(REPORT))
    assert [each.text for each in summarize(REPORT, ratio=1).sentences] == REPORT


@pytest.mark.parametrize(
    "text", [TRANSCRIPT, BULLETS, CHINESE], ids=["transcript", "bullets", "Chinese"]
)
def test_unusual_text_gets_a_real_summary(summarize, text):
    summary = summarize(text)
    assert len(text) / 20 < len(summary.text) < len(text) * 0.7
    assert all(text[each.start : each.end] == each.text for each in summary.sentences)


@pytest.mark.parametrize("text", ["", " \n", "... !!! --", ["", "?"]])
def test_empty_input_gets_a_clear_message(summarize, text):
    with pytest.raises(extsum_jax.InputError, match="has no sentences to summarize"):
        summarize(text)


def test_one_sentence_is_its_own_summary(summarize):
    assert summarize("Only this.").text == "Only this."


def test_a_book_is_scored_to_its_end_and_a_far_longer_one_is_refused():
    summarize = extsum_jax.load()
    book = " ".join(f"In week {week}, {REPORT[week % 4 * 2].lower()}" for week in range(32_000))
    assert len(book.split()) > 500_000
    summary = summarize(book, sentences=10)
    assert (len(summary.indices), len(summary.scores)) == (10, 32_000)
    with pytest.raises(extsum_jax.InputError, match="more than 10,000,000 characters"):
        summarize("a" * (MAX_CHARACTERS + 1))
