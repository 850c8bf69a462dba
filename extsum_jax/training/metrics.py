"""Training metrics go to JSON lines, TensorBoard and a progress bar."""

import json
import logging
import time

import jax
from etils import epath
from tensorboardX import SummaryWriter
from tqdm import tqdm

from extsum_jax.evaluation.history import METRICS_FILE, read_history
from extsum_jax.system.storage import write_whole

logger = logging.getLogger(__name__)
_QUIET_SECONDS = 30  # between progress lines where there is no terminal for a bar


class MetricWriter:
    """Only the first host writes."""

    def __init__(self, run: epath.Path, first_step: int, steps: int) -> None:
        self._writes = jax.process_index() == 0
        self._path, self._steps = run / METRICS_FILE, steps
        hidden = None if self._writes else True  # None hides it where there is no terminal
        self.bar = tqdm(
            desc="training", total=steps, initial=first_step, unit="step", disable=hidden
        )
        self._last_line = 0.0
        if self._writes:
            # Steps after the checkpoint will be taken again, and logged again.
            kept = [line for line in read_history(run) if first_step and line["step"] <= first_step]
            write_whole(self._path, "".join(json.dumps(line) + "\n" for line in kept).encode())
            self._events = SummaryWriter(str(run / "tensorboard"), purge_step=first_step + 1)

    def write(self, step: int, metrics: dict[str, float]) -> None:
        if not self._writes:
            return
        with self._path.open("a") as file:
            file.write(json.dumps({"step": step, **metrics}) + "\n")
        for name, value in metrics.items():
            self._events.add_scalar(name, value, step)
        if "loss" not in metrics:
            scores = ", ".join(f"{name} {value:.4g}" for name, value in metrics.items())
            logger.info(
                "step %d: %s",
                step,
                scores.replace("validation_", "validation ", 1).replace("validation_", ""),
            )
            return
        status = f"loss {metrics['loss']:.4f}, {metrics['tokens_per_second']:,.0f} tokens/s"
        self.bar.set_postfix_str(status)
        if self.bar.disable and time.monotonic() - self._last_line > _QUIET_SECONDS:
            self._last_line = time.monotonic()
            left = tqdm.format_interval((self._steps - step) * metrics["step_seconds"])
            logger.info("step %d of %d: %s, %s left", step, self._steps, status, left)

    def close(self) -> None:
        self.bar.close()
        if self._writes:
            self._events.close()
