"""Traced programs, kept between processes."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import flax
import jax
from etils import epath

from extsum_jax.system.cache import cache_dir, source_code
from extsum_jax.system.storage import write_whole

_NETWORK_SOURCES = ("encoder/**/*.py", "methods/**/*.py", "summarizing/predictor.py")
_DIGEST_BYTES = 32
# Another version of JAX might not read this call, but none is given the program.
_SAME_JAX = [jax.export.DisabledSafetyCheck.custom_call("LayoutConstraint")]


def traced_once(function: Callable[..., Any], identity: str) -> Callable[..., Any]:
    """The same function, for `jax.jit`. Tracing Flax takes longer than summarizing a paper does.

    `identity` must cover all that the function depends on besides its arguments and our code.
    """
    sources = source_code(*_NETWORK_SOURCES)
    setting = [identity, sources, jax.__version__, flax.__version__, jax.default_backend()]

    def stored(*arguments: Any) -> Any:
        shapes = jax.tree.map(lambda like: jax.ShapeDtypeStruct(like.shape, like.dtype), arguments)
        key = hashlib.sha256(repr([setting, shapes]).encode()).hexdigest()
        path = epath.Path(cache_dir() / "traced" / key)
        with suppress(OSError):
            content = path.read_bytes()
            if _signed(content[_DIGEST_BYTES:]) == content:
                return jax.export.deserialize(bytearray(content[_DIGEST_BYTES:])).call(*arguments)
        program = jax.export.export(jax.jit(function), disabled_checks=_SAME_JAX)(*shapes)
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, _signed(bytes(program.serialize())))
        return program.call(*arguments)

    return stored


def _signed(content: bytes) -> bytes:
    """Damage would otherwise show only as a crash in the compiler."""
    return hashlib.sha256(content).digest() + content
