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


@partial(jax.custom_vjp, nondiff_argnums=(3,))
def affine(inputs: jax.Array, kernel: jax.Array, bias: jax.Array, dtype: Any) -> jax.Array:
    """[m, k] x [k, n] + [n] -> [m, n] in float32, with the factors in `dtype`."""
    return _forward(inputs, kernel, bias, dtype)[0]


def _forward(
    inputs: jax.Array, kernel: jax.Array, bias: jax.Array, dtype: Any
) -> tuple[jax.Array, tuple[jax.Array, jax.Array]]:
    factors = inputs.astype(dtype), kernel.astype(dtype)
    outputs = short_product(*factors)
    return (outputs + bias.astype(outputs.dtype)).astype(jnp.float32), factors


def _backward(
    dtype: Any, factors: tuple[jax.Array, jax.Array], gradient: jax.Array
) -> tuple[jax.Array, jax.Array, jax.Array]:
    inputs, kernel = factors
    rounded = gradient.astype(dtype)
    return (
        short_product(rounded, kernel, flipped=True).astype(jnp.float32),
        product(inputs.mT, rounded),
        gradient.sum(0),
    )


def _row_major(matrix: jax.Array) -> jax.Array:
    """In any other layout, XLA's CPU products fall back from bfloat16 to float32."""
    if jax.default_backend() != "cpu":
        return matrix
    return with_layout_constraint(jnp.asarray(matrix), Layout(tuple(range(matrix.ndim))))


affine.defvjp(_forward, _backward)
