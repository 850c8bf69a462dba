"""Prepare a corpus, train or resume, and print test ROUGE."""

import argparse
import logging
import os
import signal
import sys

import extsum_jax
from extsum_jax.cli.options import add_experiment_flags, experiment_overrides
from extsum_jax.errors import InputError

EXAMPLES = """examples:
  extsum train --config quickstart --workdir runs/quickstart
  extsum train --config dialogsum_cpu --workdir runs/lr --config.train.learning_rate=1e-4
  extsum train --init general --train tickets.csv --workdir runs/tickets
  extsum train --config bertsum_arxiv_linear --workdir gs://bucket/arxiv --dry-run

To resume, run the same command again, or `extsum train --workdir DIR`."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_experiment_flags(parser)
    parser.add_argument("--workdir", required=True, metavar="DIR", help="where the run is kept")
    parser.add_argument(
        "--distributed", action="store_true", help="this is one host of a TPU slice or a cluster"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="check everything, print the plan, write nothing"
    )


def run(arguments: argparse.Namespace) -> None:
    overrides = experiment_overrides(arguments)
    if arguments.dry_run:
        print(extsum_jax.dry_run(arguments.config, arguments.workdir, overrides))
        return
    sys.unraisablehook = unless_late_write
    speaks = not arguments.distributed or _join_cluster() == 0
    if not speaks:
        logging.getLogger("extsum_jax").setLevel(logging.ERROR)
    evaluation = extsum_jax.train(arguments.config, arguments.workdir, overrides)
    if speaks:
        print(evaluation.table())


def unless_late_write(problem: "sys.UnraisableHookArgs") -> None:
    """When a save fails, its other writes report back to an event loop that orbax has closed."""
    if "Event loop is closed" not in str(problem.exc_value):
        sys.__unraisablehook__(problem)


def _join_cluster() -> int:
    """Returns this host's index. TPU VMs, Slurm and Open MPI are recognized by JAX itself."""
    import jax

    from extsum_jax.system.devices import reuse_freed_memory

    reuse_freed_memory()  # `train` would do it too late
    by_hand = {
        name: int(os.environ[variable])
        for name, variable in (("num_processes", "EXTSUM_HOSTS"), ("process_id", "EXTSUM_HOST"))
        if variable in os.environ
    }
    detection = "deactivate" if by_hand else None
    try:
        jax.distributed.initialize(cluster_detection_method=detection, **by_hand)  # type: ignore[arg-type]
    except ValueError as error:
        raise InputError(
            f"no cluster found ({error}) Outside TPU VMs, Slurm and Open MPI, set "
            "JAX_COORDINATOR_ADDRESS, EXTSUM_HOSTS and EXTSUM_HOST."
        ) from error
    # JAX has taken over SIGTERM, and would let preparation and testing ignore it.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    return jax.process_index()
