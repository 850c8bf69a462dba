from contextlib import closing

import numpy as np
from etils import epath

from extsum_jax.saved.checkpoints import Checkpoints, read_params
from extsum_jax.saved.runs import all_checkpoints, best_scores, find_checkpoint


def test_the_best_few_are_kept_across_a_restart_and_the_run_stands_for_the_very_best(tmp_path):
    run = epath.Path(tmp_path)
    for scores in ({1: 5.0, 2: 9.0, 3: 1.0}, {2: 99.0, 4: 7.0, 5: 7.0}):
        with closing(Checkpoints(run, 2, lambda: None)) as checkpoints:
            for step, score in scores.items():
                checkpoints.save_if_best(step, {"w": np.full(2, score)}, score)
            checkpoints.save_latest(step, {"w": np.zeros(2)}, {"m": np.zeros(2)})
    best, latest = run / "checkpoints" / "best", run / "checkpoints" / "latest"
    assert list(best_scores(run).items()) == [(best / "2", 9.0), (best / "4", 7.0)]
    assert all_checkpoints(run) == [best / "2", best / "4", latest / "5"]
    assert find_checkpoint(run, run) == find_checkpoint(run, best) == best / "2"
    assert read_params(best / "2")["w"].tolist() == [9.0, 9.0]
