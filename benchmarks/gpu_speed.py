"""Us and the peers on one GPU, in turns. docs/performance.md has the table.

    python benchmarks/gpu_speed.py [--rows 64] [--only WORK...]

It needs what gpu_checks.py does, and PyTorch and transformers in the same environment. Weights and
tokens are random. Both sides of a race have the same dropout, and padding is never counted.
"""

import gc
import os
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import numpy as np
from entrants.gpu_peers import TorchBertsum, flax_trainer, modernbert_config
from gpu_checks import SENTENCE_TOKENS, Checks, TakeStep, checks_for, network, new_parser
from race import lead, row

from extsum_jax.batching.batches import Batch
from extsum_jax.encoder.architecture import EncoderSpec
from extsum_jax.encoder.wrapper import bert_config
from extsum_jax.summarizing.runner import Runner, prediction_limits, rounded_kernels

TURNS, STEPS_PER_TURN = 4, 20
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # before JAX starts; PyTorch needs its share
ON_GPU = jax.default_backend() == "gpu"
# Of DialogSum's first 1,000 dialogues under BERT's tokenizer, from the least to the greatest.
DIALOGUE_TOKEN_DECILES = (10, 108, 151, 176, 193, 216, 241, 268, 311, 378, 511)
Turn = Callable[[], Any]  # does the same work each time, and returns its last result


def race(work: str, tokens: int, makers: dict[str, Callable[[], Turn]]) -> None:
    """The first entrant is ours. One that cannot run here is reported and left out."""
    turns, first = {}, {}
    for title, make in makers.items():
        try:
            first[title] = seconds(turn := make())  # compiles and warms up
            turns[title] = turn
        except Exception as error:
            traceback.print_exc()
            row(work, title, f"failed: {type(error).__name__}", "", "")
    times = np.array([list(map(seconds, turns.values())) for _ in range(TURNS)]).T
    for place, (title, own) in enumerate(zip(turns, times, strict=True)):
        ahead = lead(own, times[0]) if place else ""
        row(work, title, f"{tokens / own.mean():,.0f}", ahead, f"{first[title] - own.mean():.0f}")


def seconds(turn: Turn) -> float:
    gc.collect()  # so that no entrant pays for another's garbage
    began = time.perf_counter()
    assert np.isfinite(turn().sum().item())
    return time.perf_counter() - began


def training(make: Callable[[], TakeStep], batches: Sequence[Batch]) -> Callable[[], Turn]:
    def turn(take_step: TakeStep) -> Any:
        return [take_step(batch, seed) for seed, batch in enumerate(batches)][-1]

    return lambda: partial(turn, make())


def fast_spec(checks: Checks) -> EncoderSpec:
    return EncoderSpec(
        checks.shape, "bfloat16", attention_dropout=0.0, attention="cudnn" if ON_GPU else "plain"
    )


def torch_trainer(config: Any, compiled: bool = ON_GPU) -> Callable[[], TakeStep]:
    return lambda: TorchBertsum(config, compiled).train


def full_rows(checks: Checks, attention_dropout: float) -> None:
    batches = list(map(checks.full_batch, range(STEPS_PER_TURN)))
    plain = EncoderSpec(checks.shape, "bfloat16", attention_dropout=attention_dropout)
    config = bert_config(plain, attn_implementation="sdpa")
    makers = (
        {} if attention_dropout else {"ours, cuDNN": partial(checks.trainer, fast_spec(checks))}
    )
    makers["ours, plain"] = partial(checks.trainer, plain)
    if attention_dropout:
        makers["Flax, as in FlaxBertModel"] = partial(flax_trainer, checks.shape)
    makers["PyTorch"] = torch_trainer(config, compiled=False)
    makers["PyTorch, compiled"] = torch_trainer(config)
    entrants = {title: training(make, batches) for title, make in makers.items()}
    race(f"Full rows, attention dropout {attention_dropout}", real_tokens(batches), entrants)


def dialogues(checks: Checks) -> None:
    """Lengths are drawn as DialogSum's. We get them shuffled, and PyTorch sorted by length."""
    shares = np.random.default_rng(0).uniform(0, 10, STEPS_PER_TURN * checks.rows)
    lengths = np.interp(shares, range(11), DIALOGUE_TOKEN_DECILES) * checks.shape.positions / 512
    counts = np.maximum(1, np.round(lengths / SENTENCE_TOKENS).astype(int))
    packed = [checks.batch(own, 0) for own in np.split(counts, STEPS_PER_TURN)]
    padded = [
        {k: v[:, : own[-1] * SENTENCE_TOKENS] for k, v in checks.batch(own, 0, False).items()}
        for own in np.split(np.sort(counts), STEPS_PER_TURN)
    ]
    spec = fast_spec(checks)
    config = bert_config(spec, attn_implementation="sdpa")
    entrants = {
        "ours, cuDNN": training(partial(checks.trainer, spec), packed),
        "PyTorch, compiled": training(torch_trainer(config), padded),
    }
    race("Dialogues", real_tokens(packed), entrants)


def long_rows(checks: Checks) -> None:
    """Which of transformers' kernels can run depends on its version and on what is installed."""
    batches, spec = list(map(checks.full_batch, range(STEPS_PER_TURN // 4))), fast_spec(checks)
    makers = {"ours, cuDNN": partial(checks.trainer, spec)}
    makers["ours, plain"] = partial(checks.trainer, replace(spec, attention="plain"))
    for kernel in ("sdpa", "flex_attention", "flash_attention_2") if ON_GPU else ("sdpa",):
        config = modernbert_config(checks.shape, spec.dropout, attn_implementation=kernel)
        makers[f"PyTorch, compiled, {kernel}"] = torch_trainer(config)
    entrants = {title: training(make, batches) for title, make in makers.items()}
    race(f"ModernBERT at {checks.shape.positions:,}", real_tokens(batches), entrants)


def scoring(checks: Checks) -> None:
    """We take batches of the size that `summarize` makes, and PyTorch those of `--rows`."""
    batches = list(map(checks.full_batch, range(STEPS_PER_TURN)))
    rows = prediction_limits().tokens_per_device // checks.shape.positions
    parts = [
        {name: array[start : start + rows] for name, array in batch.items()}
        for batch in batches
        for start in range(0, checks.rows, rows)
    ]

    def ours(attention: str) -> Turn:
        apply = network(EncoderSpec(checks.shape, "bfloat16", attention=attention)).apply
        run = Runner(lambda params, batch: apply({"params": params}, batch, None))
        params = rounded_kernels(jax.device_put(checks.params), "bfloat16")
        return lambda: list(run(params, parts))[-1]

    def theirs() -> Turn:
        peer = TorchBertsum(bert_config(fast_spec(checks), attn_implementation="sdpa"), ON_GPU)
        return lambda: peer.score(batches)[-1]

    makers = {f"ours, {attention}": partial(ours, attention) for attention in ("auto", "plain")}
    race("Scoring", real_tokens(batches), makers | {"PyTorch, compiled": theirs})


def real_tokens(batches: Sequence[Batch]) -> int:
    return sum(np.count_nonzero(batch["segments"]) for batch in batches)


def main() -> None:
    works = {
        "full": partial(full_rows, attention_dropout=0.0),
        "dropout": partial(full_rows, attention_dropout=0.1),
        "dialogues": dialogues,
        "modernbert": long_rows,
        "scoring": scoring,
    }
    parser = new_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=works, default=works)
    given = parser.parse_args()
    if jax.device_count() > 1:
        sys.exit("The peers use one GPU; name one in CUDA_VISIBLE_DEVICES.")
    print("| Work | Entrant | Tokens/s | Our lead (range) | Compiling, s |\n|---|---|---|---|---|")
    for name in given.only:
        checks = checks_for(given, modernbert=name == "modernbert")
        works[name](replace(checks, steps=(TURNS + 1) * STEPS_PER_TURN))


if __name__ == "__main__":
    main()
