"""A process forked after JAX has started lacks JAX's threads, and would wait for them for ever."""

import os
import sys
from typing import Any

from extsum_jax.errors import InputError

_forked_from_jax = False


def is_forked_from_jax() -> bool:
    return _forked_from_jax


def refuse_if_forked(*_: Any) -> Any:
    """Raises InputError, with the remedy, in a process where JAX would hang."""
    if _forked_from_jax:
        raise InputError(
            "this process was forked after its parent had used JAX, which cannot survive that. "
            "Start the workers before a model is first called or a run is loaded, or spawn them: "
            'multiprocessing.set_start_method("spawn"), or for Hugging Face datasets '
            'multiprocess.set_start_method("spawn").'
        )


def watch_for_forks() -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_note_fork)


def _note_fork() -> None:
    global _forked_from_jax
    # Every public way of asking JAX about its backends starts them. This one takes no lock.
    _forked_from_jax = bool(getattr(sys.modules.get("jax._src.xla_bridge"), "_backends", None))
