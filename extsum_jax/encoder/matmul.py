"""Matrix products whose forward and backward passes both take the hardware's fast path."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax.experimental.layout import Layout, with_layout_constraint


def product(left: jax.Array, right: jax.Array, flipped: bool = False) -> jax.Array:
    """[..., m, k] x [..., k, n], or [..., n, k] if `flipped` -> [..., m, n] in float32."""
    last, batch = left.ndim - 1, tuple(range(left.ndim - 2))
    result = jax.lax.dot_general(
        _row_major(left),
        _row_major(right),
        (((last,), (last if flipped else last - 1,)), (batch, batch)),
        # Accelerators round float32 inputs unless told not to.
        precision="highest" if left.dtype == jnp.float32 else None,
        preferred_element_type=jnp.float32,
    )
    return _row_major(result)


def short_product(left: jax.Array, right: jax.Array, flipped: bool = False) -> jax.Array:
    """`product`, which an accelerator writes out in its inputs' type: memory is its bottleneck."""
    if jax.default_backend() == "cpu" or left.dtype == jnp.float32:
        return product(left, right, flipped)
    return left @ (right.mT if flipped else right)


def summed_over_rows(large: jax.Array, small: jax.Array) -> jax.Array:
    """[..., k, m] x [..., k, n] -> [..., m, n]. A CPU copies what it transposes."""
    return short_product(small.mT, large).mT


def affine(inputs: jax.Array, kernel: jax.Array, bias: jax.Array | None, dtype: Any) -> jax.Array:
    """[..., k] x [k, n] + [n] -> [..., n] in float32, with the factors in `dtype`."""
    outputs = _affine(inputs.reshape(-1, len(kernel)), kernel, bias, dtype)
    return outputs.reshape(*inputs.shape[:-1], -1)


@partial(jax.custom_vjp, nondiff_argnums=(3,))
def _affine(inputs: jax.Array, kernel: jax.Array, bias: jax.Array | None, dtype: Any) -> jax.Array:
    return _forward(inputs, kernel, bias, dtype)[0]


def _forward(
    inputs: jax.Array, kernel: jax.Array, bias: jax.Array | None, dtype: Any
) -> tuple[jax.Array, Any]:
    factors = inputs.astype(dtype), kernel.astype(dtype)
    outputs = short_product(*factors)
    if bias is not None:
        outputs += bias.astype(outputs.dtype)
    return outputs.astype(jnp.float32), (*factors, bias)


def _backward(dtype: Any, saved: Any, gradient: jax.Array) -> tuple[jax.Array | None, ...]:
    inputs, kernel, bias = saved
    rounded = gradient.astype(dtype)
    return (
        short_product(rounded, kernel, flipped=True).astype(jnp.float32),
        product(inputs.mT, rounded),
        None if bias is None else gradient.sum(0),
    )


def _row_major(matrix: jax.Array) -> jax.Array:
    """In any other layout, XLA's CPU products fall back from bfloat16 to float32."""
    if jax.default_backend() != "cpu":
        return matrix
    return with_layout_constraint(jnp.asarray(matrix), Layout(tuple(range(matrix.ndim))))


_affine.defvjp(_forward, _backward)
