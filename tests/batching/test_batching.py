import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from extsum_jax.batching.batches import BatchLimits, padded_size
from extsum_jax.batching.blocks import WINDOW_BLOCKS, block_examples, document_cues, token_stream
from extsum_jax.batching.chunks import add_sentence_slots, chunk_examples, chunk_ranges
from extsum_jax.batching.packing import pack, unpack
from extsum_jax.encoder.pretrained import Pretrained
from extsum_jax.readers.text import text_document

CLS, SEP = 1, 2
lengths = st.lists(st.integers(0, 70), min_size=1, max_size=25)


def numbered(sizes):
    ends = np.cumsum(sizes) + 10
    return [list(range(end - size, end)) for size, end in zip(sizes, ends, strict=True)]


def test_chunks_count_two_markers_per_sentence_and_keep_the_one_that_overflows():
    assert chunk_ranges([254, 254, 1, 600, 3], 512) == [
        range(2),
        range(2, 3),
        range(3, 4),
        range(4, 5),
    ]


def test_segment_types_alternate():
    (chunk,) = chunk_examples([[7], [8, 9], [5]], 512, CLS, SEP)
    assert chunk["tokens"].tolist() == [CLS, 7, SEP, CLS, 8, 9, SEP, CLS, 5, SEP]
    assert chunk["types"].tolist() == [0, 0, 0, 1, 1, 1, 1, 0, 0, 0]


@given(lengths)
def test_chunks_lose_no_token_and_no_sentence(sizes):
    chunks = chunk_examples(numbered(sizes), 32, CLS, SEP)
    tokens = np.concatenate([chunk["tokens"] for chunk in chunks])
    owners = np.concatenate([chunk["sentence"] for chunk in chunks])
    assert max(len(chunk["tokens"]) for chunk in chunks) <= 32
    assert tokens[tokens > SEP].tolist() == list(range(10, 10 + sum(sizes)))
    assert set(owners[tokens == CLS]) == set(range(len(sizes)))
    for batch in map(add_sentence_slots, pack(chunks, 32, BatchLimits(2, 64))):
        at_slots = np.take_along_axis(batch["tokens"], batch["slots"], 1)[
            batch["slot_segments"] > 0
        ]
        assert at_slots.tolist() == [CLS] * (batch["tokens"] == CLS).sum()


@given(st.integers(1, 1500))
def test_blocks_score_each_token_once(length):
    windows = block_examples(token_stream(numbered([length])), 8, CLS, SEP)
    scored = np.concatenate([window["tokens"][window["scored"]] for window in windows])
    assert scored.tolist() == list(range(10, 10 + length))
    for window in windows:
        assert len(window["tokens"]) <= 8 * WINDOW_BLOCKS
        assert set(window["tokens"][::8]) == {CLS}
        assert window["tokens"][-1] == SEP


@given(st.lists(st.integers(1, 100), min_size=1, max_size=25), st.integers(1, 4), st.booleans())
def test_packing_keeps_examples_whole_and_unpacks_in_order(sizes, devices, share_rows):
    examples = [{"tokens": np.array(tokens)} for tokens in numbered(sizes)]
    batches = pack(examples, 32, BatchLimits(devices, 64), share_rows)
    real = [batch["segments"] > 0 for batch in batches]
    serials, tokens = ([batch[key] for batch in batches] for key in ("serial", "tokens"))
    restored = unpack(map(np.extract, real, serials), map(np.extract, real, tokens))
    assert restored.tolist() == list(range(10, 10 + sum(sizes)))
    for batch in batches:
        assert len(batch["tokens"]) % devices == 0
        for number in set(batch["segments"].flat) - {0}:
            places = np.flatnonzero(batch["segments"] == number)
            assert places.tolist() == list(range(places[0], places[0] + sizes[number - 1]))
            assert batch["positions"].flat[places].tolist() == [i % 32 for i in range(len(places))]
            assert len(set(places // 32)) == -(-len(places) // 32)
        assert share_rows or all(len(set(row) - {0}) <= 1 for row in batch["segments"])


def test_padded_sizes():
    assert [padded_size(size) for size in (1, 2, 3, 5, 7, 9, 13, 17)] == [1, 2, 3, 6, 8, 12, 16, 24]


def test_cues_count_repeats_across_the_document():
    cues = document_cues(np.array([5, 6, 7, 5, 6, 8, 5, 9]))
    assert np.exp(2 * cues[:, 3].astype(float)).round().tolist() == [3, 2, 1, 3, 2, 1, 3, 1]
    assert np.exp(2 * cues[:, 4].astype(float)).round().tolist() == [1, 2, 1, 1, 2, 1, 1, 1]


def test_a_marker_in_the_text_is_only_text(micro_encoder):
    vocabulary = Pretrained(str(micro_encoder)).vocabulary()
    ((sentence,),) = vocabulary.encode([text_document("d", "the [SEP] the [CLS] the")])
    assert not {vocabulary.cls, vocabulary.sep} & set(sentence.ids)


@given(st.lists(st.lists(st.integers(1, 512), min_size=1, max_size=12), min_size=2, max_size=6))
def test_later_steps_keep_to_the_shapes_of_the_first_and_lose_no_token(steps):
    first, *later = ([{"tokens": np.array(ids)} for ids in numbered(sizes)] for sizes in steps)
    first.append({"tokens": np.ones(512, int)})
    shapes = frozenset(batch["tokens"].shape for batch in pack(first, 512, BatchLimits(2, 2048)))
    for examples in later:
        batches = pack(examples, 512, BatchLimits(2, 2048, shapes))
        assert {batch["tokens"].shape for batch in batches} <= shapes
        real = [batch["segments"] > 0 for batch in batches]
        serials, tokens = (
            map(np.extract, real, [batch[name] for batch in batches])
            for name in ("serial", "tokens")
        )
        assert unpack(serials, tokens).tolist() == [t for each in examples for t in each["tokens"]]


def test_a_step_that_no_known_shape_can_hold_gets_a_new_one():
    limits = BatchLimits(1, 1024, frozenset([(1, 128)]))
    shapes = [
        [batch["tokens"].shape for batch in pack([{"tokens": np.ones(size, int)}], 512, limits)]
        for size in (100, 300, 1500)
    ]
    assert shapes == [[(1, 128)], [(1, 512)], [(3, 512)]]


def test_one_huge_paper_among_the_first_does_not_inflate_all_later_ones():
    limits = BatchLimits(1, 1024, frozenset([(2, 512), (96, 512)]))
    rows = [len(pack([{"tokens": np.ones(n * 512)}], 512, limits)[0]["tokens"]) for n in (7, 50)]
    assert rows == [8, 96]


def test_long_rows_are_cut_to_what_their_batch_holds():
    examples = [{"tokens": np.arange(size)} for size in (4000, 2900, 1300, 100, 5000)]
    batches = pack(examples, 4096, BatchLimits())
    assert [batch["tokens"].shape for batch in batches] == [(2, 4096), (1, 4096), (1, 1536)]
    real = [batch["segments"] > 0 for batch in batches]
    serials, tokens = ([b[name] for b in batches] for name in ("serial", "tokens"))
    restored = unpack(map(np.extract, real, serials), map(np.extract, real, tokens))
    np.testing.assert_array_equal(restored, np.concatenate([e["tokens"] for e in examples]))


@given(lengths)
def test_a_host_that_fills_only_its_own_rows_has_them_as_in_the_whole_batch(sizes):
    chunks = chunk_examples(numbered(sizes), 32, CLS, SEP)
    whole, own = (
        map(add_sentence_slots, pack(chunks, 32, BatchLimits(4, 64, own_devices=devices)))
        for devices in ((), (1, 2))
    )
    for expected, found in zip(whole, own, strict=True):
        for name, array in expected.items():
            np.testing.assert_array_equal(np.split(found[name], 4)[1:3], np.split(array, 4)[1:3])


def test_a_window_of_long_blocks_has_few_of_them():
    windows = block_examples(token_stream([[5] * 100_000]), 8192, CLS, SEP)
    assert max(len(window["tokens"]) for window in windows) == 6 * 8192
    assert sum(window["scored"].sum() for window in windows) == 100_000
