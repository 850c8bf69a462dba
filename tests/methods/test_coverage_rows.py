import numpy as np

from extsum_jax.batching.batches import BatchLimits
from extsum_jax.methods.coverage.rows import pack_documents

ON_A_CPU = BatchLimits(1, 512)


def example(words, sentences, distinct):
    return {
        "word_unigram": np.arange(words, dtype=np.int32) % distinct,
        "unigram_features": np.ones((distinct, 2), np.float16),
        "bigram_features": np.ones((distinct, 2), np.float16),
        "sentence_features": np.ones((sentences, 2), np.float16),
    }


def test_short_records_share_rows():
    packed = pack_documents([example(40, 3, 30)] * 1000, ON_A_CPU)
    assert len(packed) <= 35
    assert sorted(place.example for _, places in packed for place in places) == list(range(1000))


def test_short_papers_fill_the_rest_of_a_long_ones_row():
    ((batch, places),) = pack_documents([example(3000, 90, 700), example(5000, 150, 900)], ON_A_CPU)
    assert batch["word_unigram"].shape == (1, 8192)
    assert batch["word_unigram"][0, places[1].slots["word"]].min() == 900


def test_a_long_chat_is_padded_no_more_than_a_book():
    for words, sentences in ((300_000, 12_000), (400_000, 170_000)):
        ((batch, _),) = pack_documents([example(words, sentences, 9000)], ON_A_CPU)
        assert batch["word_unigram"].shape[1] < 1.5 * words
        assert batch["sentence_features"].shape[1] < 1.5 * sentences


def test_each_device_gets_a_row_and_spare_rows_are_padding():
    examples = [example(words, 20, 100) for words in (900, 3000, 2000)]
    ((batch, places),) = pack_documents(examples, BatchLimits(4, 512))
    assert [(place.example, place.row) for place in places] == [(1, 0), (2, 1), (0, 2)]
    assert batch["document_real"].sum(1).tolist() == [1, 1, 1, 0]
