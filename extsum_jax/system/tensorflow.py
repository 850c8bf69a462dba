"""TensorFlow and TFDS, imported for data only: silent, off the accelerators and off the network."""

import importlib.util
import logging
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from extsum_jax.errors import InputError

__all__ = ["tf", "tfds"]


@contextmanager
def _stderr_kept_for_failure() -> Iterator[None]:
    """TensorFlow's C++ start-up notes are written before it reads any log level."""
    sys.stderr.flush()
    with tempfile.TemporaryFile() as notes, os.fdopen(os.dup(2), "wb") as stderr:
        os.dup2(notes.fileno(), 2)
        try:
            yield
        except BaseException:
            notes.seek(0)
            stderr.write(notes.read())
            raise
        finally:
            sys.stderr.flush()
            os.dup2(stderr.fileno(), 2)


if not all(map(importlib.util.find_spec, ("tensorflow", "tensorflow_datasets"))):
    raise InputError(
        "training and tfds: corpora need TensorFlow and TFDS. "
        "In a checkout of extsum-jax, run: pip install '.[train]'"
    )

if os.environ.get("TF_CPP_MIN_LOG_LEVEL", "1") == "1":  # which importing JAX sets
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
with _stderr_kept_for_failure():
    import tensorflow as tf
    import tensorflow_datasets as tfds
    from tensorflow_datasets.core.utils import gcs_utils

    # TensorFlow would otherwise claim the memory that JAX needs.
    for _kind in ("GPU", "TPU"):
        tf.config.set_visible_devices([], _kind)

# TFDS asks Google's servers about every dataset, local or not, and has no public switch for it.
gcs_utils._is_gcs_disabled = True
tf.get_logger().setLevel(logging.ERROR)
logging.getLogger("absl").setLevel(logging.CRITICAL)
