"""Kills a run at twenty random moments, and checks that it still ends like an unbroken one.

    python benchmarks/random_kills.py

After every kill, each finished checkpoint must load and none may have been lost.
"""

import multiprocessing
import random
import shutil
import tempfile
import time
from pathlib import Path

import jax
import numpy as np

import extsum_jax
from extsum_jax.evaluation.history import read_history
from extsum_jax.saved.models import load_model
from extsum_jax.system.cache import use_compilation_cache

SETTINGS = {
    "train.epochs": 20,
    "train.validations": 10,
    "runtime.log_every": 2,
    "runtime.save_seconds": 0.0,
}
# What shows that a phase has begun, and the most seconds to let it run before the kill.
PHASES = {
    "preparing": ("prepared/*/.*.partial", 0.08),
    "training": ("run/tensorboard/events*", 2.5),
    "saving": ("run/checkpoints/*/*tmp*", 0.15),
}
KILLS = ["preparing"] * 6 + ["training", "saving"] * 7


def train(folder: Path) -> None:
    settings = SETTINGS | {"runtime.prepared_dir": str(folder / "prepared")}
    extsum_jax.train("quickstart", folder / "run", settings)


def finished_steps(run: Path, kind: str) -> list[int]:
    return sorted(
        int(path.name) for path in run.glob(f"checkpoints/{kind}/*") if path.name.isdigit()
    )


def main() -> None:
    use_compilation_cache()  # for the children, or every kill would come while they compile
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["extsum_jax.training.experiment"])  # so restarts are quick
    chance, newest = random.Random(0), {"latest": 0, "best": 0}
    with tempfile.TemporaryDirectory() as scratch:
        unbroken, broken = Path(scratch, "unbroken"), Path(scratch, "broken")
        (process := context.Process(target=train, args=(unbroken,))).start()
        process.join()
        for phase in KILLS:
            pattern, longest = PHASES[phase]
            if phase == "preparing" and any(broken.glob("prepared/*/receipt-00024.json")):
                shutil.rmtree(broken / "prepared")  # too little is left to catch it at work
            before = set(broken.glob(pattern))
            process = context.Process(target=train, args=(broken,))
            process.start()
            while not set(broken.glob(pattern)) - before:
                assert process.is_alive(), f"the run ended before it was killed while {phase}"
                time.sleep(0.01)
            time.sleep(chance.uniform(0, longest))
            process.kill()
            process.join()
            for kind in newest:
                step = max(finished_steps(broken / "run", kind), default=0)
                assert step >= newest[kind], f"the {kind} checkpoint was lost"
                newest[kind] = step
                if step:
                    load_model(broken / "run" / "checkpoints" / kind)
            print(f"killed while {phase}; checkpoints at {newest}", flush=True)

        assert newest["latest"], "no kill came after a checkpoint"
        train(broken)
        runs = [unbroken / "run", broken / "run"]
        for kind in newest:
            weights = (load_model(run / "checkpoints" / kind).params for run in runs)
            jax.tree.map(np.testing.assert_array_equal, *weights)
        histories = [
            [(line["step"], line.get("loss")) for line in read_history(run)] for run in runs
        ]
        assert histories[0] == histories[1]
    print(f"after {len(KILLS)} kills, weights and logged losses equal those of an unbroken run")


if __name__ == "__main__":
    main()
