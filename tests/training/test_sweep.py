import json

import pytest

import extsum_jax
from extsum_jax import InputError
from extsum_jax.training.grid import plan_trials
from extsum_jax.training.standings import Outcome, Sweep, standings


def test_shards_share_a_sweep_and_only_the_winner_is_tested(extsum, micro_settings, tmp_path):
    flags = [f"--config.{key}={value}" for key, value in micro_settings.items()]
    flags += ["--config=quickstart", f"--workdir={tmp_path}", "--vary=seed=0"]
    status, output, _ = extsum("sweep", *flags, "--vary=selection.sentences=1,2", "--shard=1/2")
    assert (status, "No winner" in output, "1 unfinished" in output) == (0, True, True)
    assert not list(tmp_path.glob("*/evaluations"))

    status, output, log = extsum("sweep", *flags, "--vary=selection.sentences=2,1", "--format=json")
    assert (status, "run 1 of 2" in log, "run 2 of 2" in log) == (0, True, False)
    result = json.loads(output)
    first, second = result["standings"]
    assert first["score"] > second["score"]
    assert result["winner"] == first["values"]
    assert list(first["values"]) == ["selection.sentences"]
    assert [str(path.parent) for path in tmp_path.glob("*/evaluations")] == [
        first["outcomes"][0]["run"]
    ]
    manifests = [json.loads(path.read_text()) for path in tmp_path.glob("*/model.json")]
    assert len({manifest["prepared"] for manifest in manifests}) == len(result["tests"]) == 1

    status, _, log = extsum(
        "sweep", *flags, "--vary=selection.sentences=1,2", "--config.train.epochs=1"
    )
    assert (status, "holds a different run" in log) == (1, True)


def outcome(rate, seed, score=None, state="finished"):
    validation = {"rouge1": score, "rouge2": score, "words": 9} if score else {}
    return Outcome("run", {"rate": rate, "seed": seed, "same": 1}, seed, state, 1, validation)


def test_seeds_are_averaged_and_a_setting_that_diverged_once_cannot_win():
    outcomes = [outcome(1, 0, 40), outcome(1, 1, 10), outcome(2, 0, 30), outcome(2, 1, 31)]
    outcomes.append(outcome(3, 0, 99))
    result = Sweep(standings([*outcomes, outcome(3, 1, state="diverged")]), 8)
    assert [each.name for each in result.standings] == ["rate=2", "rate=1", "rate=3"]
    assert result.winner.row() == ["rate=2", "2 finished", "30.50 ± 0.71", "30.50", "30.50", "9.0"]
    assert Sweep(standings([*outcomes, outcome(3, 1, state="unfinished")]), 8).winner is None


def test_a_runs_folder_follows_its_values_and_stays_in_the_workdir(tmp_path):
    vary = {"train.learning_rate": ["1e-3", 0.001], "name": ["../a", "./a"]}
    runs = [trial.run for trial in plan_trials("quickstart", tmp_path, vary, {})]
    assert len(set(runs)) == len(runs) == 2
    assert {str(run.parent) for run in runs} == {str(tmp_path.resolve())}


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ({"train.lr": [1, 2]}, "The nearest is train.learning_rate"),
        ({"train.epochs": [1, 0]}, "must be above 0"),
        ({"seed": "01"}, "a list of values"),
        ({"seed": 0}, "a list of values"),
        ({"data.limits": [(8, 2, 2), (8, 4, 2)]}, "validated on different documents"),
        ({"selection.strategy": ["rank", "coverage"]}, "fitted to the validation split"),
        ({"init": ["general"], "encoder.layers": [1, 2]}, "comes with the starting model"),
    ],
)
def test_a_sweep_that_could_not_be_ranked_is_refused_before_it_trains(tmp_path, vary, message):
    with pytest.raises(InputError, match=message):
        extsum_jax.sweep("quickstart", tmp_path, vary)
    assert not list(tmp_path.iterdir())
