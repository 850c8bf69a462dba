"""What the methods that run an encoder over packed tokens have in common."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from extsum_jax.batching.batches import Batch, BatchLimits, Example
from extsum_jax.batching.packing import pack
from extsum_jax.config import require_choice
from extsum_jax.encoder.architecture import EncoderSpec
from extsum_jax.encoder.attention.kernels import KERNELS
from extsum_jax.encoder.network import BACKENDS
from extsum_jax.errors import InputError
from extsum_jax.methods.base import Method
from extsum_jax.methods.blueprint import Blueprint


def encoder_spec(blueprint: Blueprint, dtype: Any) -> EncoderSpec:
    settings, positions = blueprint.config.encoder, blueprint.encoder[0].positions
    if not 8 <= blueprint.config.examples.max_tokens <= positions:
        raise InputError(f"examples.max_tokens must be from 8 to {positions}")
    require_choice("encoder.backend", settings.backend, BACKENDS)
    require_choice("encoder.attention", settings.attention, ("plain", "auto", *KERNELS))
    if settings.backend == "transformers" and (kind := blueprint.encoder[0].kind) != "bert":
        raise InputError(f"FlaxBertModel cannot run {kind}; set encoder.backend=packed")
    learns = not settings.frozen  # dropout would only add noise to fixed features
    if settings.attention in KERNELS:
        if settings.backend != "packed":
            raise InputError(f"encoder.attention={settings.attention} needs encoder.backend=packed")
        if settings.attention_dropout and learns:
            raise InputError(
                f"encoder.attention={settings.attention} has no dropout; "
                "set encoder.attention_dropout=0, or encoder.attention=plain"
            )
    return EncoderSpec(
        blueprint.encoder[0],
        dtype,
        settings.backend,
        settings.dropout * learns,
        settings.attention_dropout * learns,
        settings.rematerialize,
        settings.attention,
    )


class EncodedMethod(Method):
    def __init__(self, blueprint: Blueprint, dtype: Any) -> None:
        super().__init__(blueprint, dtype)
        self.vocabulary = blueprint.encoder[1]
        self.spec = encoder_spec(blueprint, dtype)
        self.max_tokens: int = self.config.examples.max_tokens

    def token_count(self, example: Example) -> int:
        return len(example["tokens"])

    def batches(self, examples: Sequence[Example], limits: BatchLimits) -> list[Batch]:
        return pack(examples, self.max_tokens, limits, share_rows=self.spec.backend == "packed")

    def with_shapes_of(
        self, limits: BatchLimits, first_steps: Iterable[Sequence[Example]]
    ) -> BatchLimits:
        batches = (batch for examples in first_steps for batch in self.batches(examples, limits))
        return replace(limits, shapes=frozenset(batch["tokens"].shape for batch in batches))

    def filled_rows(self, examples: Sequence[Example], batches: Sequence[Batch]) -> int:
        return sum(int(batch["segments"].any(1).sum()) for batch in batches)
