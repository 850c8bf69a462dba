"""Us and the peers training BERTSUM on one GPU, in turns. docs/performance.md has the table.

    python benchmarks/gpu_speed.py [--rows 64]

It needs what gpu_checks.py does, and PyTorch and transformers in the same environment.
"""

import gc
import os
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import jax
import numpy as np
from entrants.gpu_peers import flax_trainer, torch_trainer
from gpu_checks import Checks, TakeStep, from_arguments
from race import lead, row

from extsum_jax.encoder.architecture import EncoderSpec
from extsum_jax.encoder.wrapper import bert_config

TURNS, STEPS_PER_TURN = 4, 20


def race(checks: Checks, work: str, makers: dict[str, Callable[[], TakeStep]]) -> None:
    """The first entrant is ours, and the first turn compiles and warms up."""
    batches = list(map(checks.full_batch, range(STEPS_PER_TURN)))
    trainers = [make() for make in makers.values()]

    def seconds(take_step: TakeStep, turn: int) -> float:
        gc.collect()  # so that no entrant pays for another's garbage
        began = time.perf_counter()
        losses = [take_step(batch, seed) for seed, batch in enumerate(batches, turn * len(batches))]
        assert np.isfinite(losses[-1].item())
        return time.perf_counter() - began

    first, *turns = ([seconds(each, turn) for each in trainers] for turn in range(TURNS + 1))
    times = np.array(turns).T
    for place, (title, own) in enumerate(zip(makers, times, strict=True)):
        rows_per_second = STEPS_PER_TURN * checks.rows / own.mean()
        # The peers compute the last layer at every token.
        row_flops = checks.row_flops(batches[0]["tokens" if place else "slots"].shape[1])
        peak = checks.peak_tflops
        row(
            "" if place else work,
            title,
            f"{rows_per_second * checks.shape.positions:,.0f}",
            f"{rows_per_second * row_flops / peak / 1e12:.0%}" if peak else "",
            lead(own, times[0]) if place else "",
            f"{first[place] - own.mean():.0f}",
        )


def main() -> None:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # PyTorch needs its share
    checks = replace(from_arguments(__doc__), steps=(TURNS + 1) * STEPS_PER_TURN)
    if jax.device_count() > 1:
        raise SystemExit("The peers use one GPU; name one in CUDA_VISIBLE_DEVICES.")
    shape, on_gpu = checks.shape, jax.default_backend() == "gpu"
    plain = EncoderSpec(shape, "bfloat16")
    kernel = replace(plain, attention_dropout=0.0, attention="cudnn")

    def torch(spec: EncoderSpec, compiled: bool) -> TakeStep:
        config = bert_config(spec, attn_implementation="sdpa")
        return torch_trainer(config, "cuda" if on_gpu else "cpu", compiled)

    print("| Attention dropout | Entrant | Tokens/s | Of peak | Our lead (range) | Compiling, s |")
    print("|---|---|---|---|---|---|")
    makers = {
        "ours, plain": partial(checks.trainer, plain),
        "Flax, as in FlaxBertModel": partial(flax_trainer, shape),
        "PyTorch": partial(torch, plain, compiled=False),
    }
    if not on_gpu:
        return race(checks, "0.1", makers)
    race(checks, "0.1", makers | {"PyTorch, compiled": partial(torch, plain, compiled=True)})
    makers = {
        "ours, cuDNN": partial(checks.trainer, kernel),
        "PyTorch": partial(torch, kernel, compiled=False),
        "PyTorch, compiled": partial(torch, kernel, compiled=True),
    }
    return race(checks, "0", makers)


if __name__ == "__main__":
    main()
