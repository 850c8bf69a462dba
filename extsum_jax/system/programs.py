"""Traced programs, kept between processes."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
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
                return _call(jax.export.deserialize(bytearray(content[_DIGEST_BYTES:])), arguments)
        program = jax.export.export(jax.jit(function), disabled_checks=_SAME_JAX)(*shapes)
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, _signed(bytes(program.serialize())))
        return _call(program, arguments)

    return stored


def _call(program: jax.export.Exported, arguments: tuple[Any, ...]) -> Any:
    """For a program marked "cpu", JAX imports SciPy's LAPACK, which is slow and which none uses.

    The mark is not needed, since the key holds the platform.
    """
    if program.platforms != ("cpu",):
        return program.call(*arguments)
    unchecked = (*program.disabled_safety_checks, jax.export.DisabledSafetyCheck.platform())
    return replace(program, platforms=("any",), disabled_safety_checks=unchecked).call(*arguments)


def _signed(content: bytes) -> bytes:
    """Damage would otherwise show only as a crash in the compiler."""
    return hashlib.sha256(content).digest() + content
