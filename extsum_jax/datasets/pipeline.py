"""The tf.data pipeline: each optimizer step's examples, in an order fixed by the seed."""

from collections.abc import Iterator
from itertools import count

import numpy as np
import safetensors.numpy

from extsum_jax.batching.batches import Example
from extsum_jax.datasets.prepared import Prepared, on_disk
from extsum_jax.system.tensorflow import tf, tfds

_SHUFFLE_BYTES = 2 << 30


def steps_per_epoch(prepared: Prepared, batch_size: int) -> int:
    return -(-prepared.examples // batch_size)


def step_examples(
    prepared: Prepared, batch_size: int, seed: int, first_step: int = 0
) -> Iterator[list[Example]]:
    """Endless. Examples are shuffled across documents, and an epoch's last step may be short."""
    builder = tfds.builder_from_directory(on_disk(prepared))
    buffer = max(1, min(prepared.examples, prepared.examples * _SHUFFLE_BYTES // prepared.bytes))
    first_epoch, done = divmod(first_step, steps_per_epoch(prepared, batch_size))
    options = tf.data.Options()
    options.autotune.enabled = False  # its thread can hold up the end of an epoch for a minute
    for epoch in count(first_epoch):
        epoch_seed = int(np.random.default_rng([seed, epoch]).integers(1, 1 << 31))
        reading = tfds.ReadConfig(
            shuffle_seed=epoch_seed, interleave_cycle_length=1, try_autocache=False
        )
        steps = (
            builder.as_dataset("train", shuffle_files=True, read_config=reading)
            .flat_map(lambda record: tf.data.Dataset.from_tensor_slices(record["examples"]))
            .shuffle(buffer, seed=epoch_seed)
            .batch(batch_size)
            .skip(done if epoch == first_epoch else 0)
            .prefetch(4)
            .with_options(options)
        )
        for blobs in steps.as_numpy_iterator():
            yield [safetensors.numpy.load(blob) for blob in blobs]
