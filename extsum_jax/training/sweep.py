"""A sweep trains each combination of some settings, and tests only the best by validation."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import jax

from extsum_jax.errors import InputError
from extsum_jax.evaluation.history import read_history
from extsum_jax.evaluation.results import Evaluation
from extsum_jax.saved.runs import find_checkpoint
from extsum_jax.system.devices import require_platform, reuse_freed_memory
from extsum_jax.system.forks import refuse_if_forked
from extsum_jax.system.storage import Location, write_whole
from extsum_jax.training.experiment import check_shard, fit
from extsum_jax.training.grid import Trial, plan_trials
from extsum_jax.training.loop import DivergedError
from extsum_jax.training.optimization import total_steps
from extsum_jax.training.settings import ConfigLike
from extsum_jax.training.standings import VALIDATION_KEYS, Outcome, Sweep, standings
from extsum_jax.training.testing import evaluate_best
from extsum_jax.training.validation import warn_if_few
from extsum_jax.training.workdir import BusyError, exclusive, resuming_point

logger = logging.getLogger(__name__)
_DIVERGED = "diverged.txt"


def sweep(
    config: ConfigLike,
    workdir: Location,
    vary: Mapping[str, Sequence[Any]],
    overrides: Mapping[str, Any] | None = None,
    shard: tuple[int, int] = (0, 1),
) -> Sweep:
    """Train, or resume, shard (index, count) of the runs, each in a folder of `workdir`.

    Once every shard's runs have ended, the result has a winner, and that setting's test scores.
    """
    refuse_if_forked()
    reuse_freed_memory()
    check_shard(*shard)
    trials = plan_trials(config, workdir, vary, overrides or {})
    for trial in trials:  # a workdir with another experiment is refused before anything trains
        require_platform(trial.config.runtime.platform)
        _outcome(trial)
    for number, trial in list(enumerate(trials, 1))[shard[0] :: shard[1]]:
        if _outcome(trial).state == "unfinished":
            logger.info("run %d of %d: %s", number, len(trials), trial.run.name)
            _train(trial)
    result = Sweep(standings(list(map(_outcome, trials))), len(trials[0].splits.validation))
    if not result.is_finished:
        return result
    if not result.winner:
        raise InputError("the loss diverged in every setting; try a lower train.learning_rate")
    by_run = {str(trial.run): trial for trial in trials}
    tests = [_test(by_run[outcome.run]) for outcome in result.winner.outcomes]
    warn_if_few(trials[0].config, trials[0].splits.validation, is_sweep=True)
    return replace(result, tests=tests)


def _train(trial: Trial) -> None:
    try:
        with exclusive(trial.run):
            if _outcome(trial).state == "unfinished":  # another process may just have ended it
                fit(trial.config, trial.splits, trial.run)
    except BusyError as error:
        logger.info("%s", error)
    except DivergedError as error:  # which is a result, and no reason to stop the others
        logger.warning("%s diverged", trial.run.name)
        write_whole(trial.run / _DIVERGED, f"{error}\n".encode())
    jax.clear_caches()  # or each run's compiled programs would stay in memory


def _outcome(trial: Trial) -> Outcome:
    """How far the run has come, here or on any other machine."""
    start = resuming_point(trial.run, trial.config, trial.splits)
    outcome = Outcome(str(trial.run), trial.values, trial.config.seed)
    if (trial.run / _DIVERGED).exists():
        return replace(outcome, state="diverged")
    if not start or start.step < total_steps(trial.config, start.examples):
        return outcome
    step = int(find_checkpoint(trial.run, trial.run).name)
    for line in read_history(trial.run):
        if line["step"] == step and "validation_rouge1" in line:
            scores = {key: line[f"validation_{key}"] for key in VALIDATION_KEYS}
            return replace(outcome, state="finished", step=step, validation=scores)
    raise InputError(f"{trial.run} has lost its metrics; delete that run to train it again")


def _test(trial: Trial) -> Evaluation:
    with exclusive(trial.run, wait=True):  # two machines may end at once
        start = resuming_point(trial.run, trial.config, trial.splits)
        assert start  # it has finished
        return evaluate_best(start.predictor, trial.splits, trial.run)
