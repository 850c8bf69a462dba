"""Training metrics go to JSON lines, TensorBoard and a progress bar."""

import json
import logging
import tempfile
import textwrap
import time
from collections.abc import Sequence
from contextlib import ExitStack

import jax
from etils import epath
from ml_collections import ConfigDict
from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event, SessionLog
from tensorboardX.summary import scalar, text
from tqdm import tqdm

from extsum_jax.config import flatten
from extsum_jax.errors import InputError
from extsum_jax.evaluation.history import METRICS_FILE, read_history
from extsum_jax.summary import Summary
from extsum_jax.system.storage import is_remote, write_whole
from extsum_jax.system.terminal import printable_line

logger = logging.getLogger(__name__)
TENSORBOARD = "tensorboard"
_QUIET_SECONDS = 30  # between progress lines where there is no terminal for a bar


class MetricWriter:
    """Only the first host writes. A bucket cannot be appended to, so it is sent copies."""

    def __init__(self, run: epath.Path, first_step: int, steps: int) -> None:
        self._run = self._folder = run
        self._writes, self._steps, self._last_line = jax.process_index() == 0, steps, 0.0
        self._cleanup = ExitStack()
        self._events: EventsWriter | None = None
        hidden = None if self._writes else True  # None hides it where there is no terminal
        self.bar = tqdm(
            desc="training", total=steps, initial=first_step, unit="step", disable=hidden
        )
        if not self._writes:
            return
        if is_remote(run):
            self._folder = epath.Path(self._cleanup.enter_context(tempfile.TemporaryDirectory()))
        # Steps after the checkpoint will be taken again, and logged again.
        kept = [line for line in read_history(run) if first_step and line["step"] <= first_step]
        lines = "".join(json.dumps(line) + "\n" for line in kept)
        write_whole(self._folder / METRICS_FILE, lines.encode())
        (self._folder / TENSORBOARD).mkdir(exist_ok=True)
        # SummaryWriter has a thread, and waits for it for ever once a write has failed.
        self._events = EventsWriter(str(self._folder / TENSORBOARD / "events"))
        self._add_events(first_step + 1, [Event(session_log=SessionLog(status=SessionLog.START))])

    def write(self, step: int, metrics: dict[str, float]) -> None:
        if not self._writes:
            return
        with (self._folder / METRICS_FILE).open("a") as file:
            file.write(json.dumps({"step": step, **metrics}) + "\n")
        self._add_events(step, [Event(summary=scalar(*item)) for item in metrics.items()])
        if "loss" not in metrics:
            scores = ", ".join(f"{name} {value:.4g}" for name, value in metrics.items())
            logger.info("step %d: validation %s", step, scores.replace("validation_", ""))
            return
        status = f"loss {metrics['loss']:.4f}, {metrics['tokens_per_second']:,.0f} tokens/s"
        if "peak_share" in metrics:
            status += f", {metrics['peak_share']:.0%} of the peak"
        self.bar.set_postfix_str(status)
        if self.bar.disable and time.monotonic() - self._last_line > _QUIET_SECONDS:
            self._last_line = time.monotonic()
            left = tqdm.format_interval((self._steps - step) * metrics["step_seconds"])
            logger.info("step %d of %d: %s, %s left", step, self._steps, status, left)

    def write_config(self, step: int, config: ConfigDict) -> None:
        lines = [f"{key} = {value!r}" for key, value in flatten(config).items()]
        self._write_text(step, "config", lines)

    def write_samples(self, step: int, summaries: Sequence[Summary]) -> None:
        for number, summary in enumerate(summaries, 1):
            picks = [f"[{pick.index}] {pick.text}" for pick in summary.sentences]
            reference = summary.document.references[0]
            lines = [f"Document {summary.id}", "", "Summary:", *picks, "", "Reference:", *reference]
            self._write_text(step, f"samples/{number}", lines)

    def upload(self) -> None:
        """Bring a bucket's copies up to date. A failure is made good by the next call."""
        if self._folder == self._run:
            return
        try:
            for path in [self._folder / METRICS_FILE, *(self._folder / TENSORBOARD).iterdir()]:
                write_whole(self._run / path.relative_to(self._folder), path.read_bytes())
        except InputError as error:
            logger.warning("the metrics were not uploaded: %s", error)

    def close(self) -> None:
        self.bar.close()
        with self._cleanup:
            if self._events:
                self._events.close()

    def _write_text(self, step: int, tag: str, lines: Sequence[str]) -> None:
        """TensorBoard renders Markdown, images included. An indented block is left as text."""
        plain = map(printable_line, lines)
        block = "\n".join(textwrap.indent(textwrap.fill(line, 100), " " * 4) for line in plain)
        self._add_events(step, [Event(summary=text(tag, block.encode(errors="replace").decode()))])

    def _add_events(self, step: int, events: list[Event]) -> None:
        if self._events is None:
            return
        try:
            for event in events:
                event.step, event.wall_time = step, time.time()
                self._events.write_event(event)
            self._events.flush()
        except OSError as error:
            logger.warning("TensorBoard's log ends at step %d: %s", step, error)
            self._events = None
