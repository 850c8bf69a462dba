import jax
import numpy as np
import pytest

import extsum_jax
from extsum_jax.system.programs import traced_once


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Calls a fresh copy of a function, as a new process would; gives its result and if it ran."""
    monkeypatch.setenv("EXTSUM_CACHE", str(tmp_path))

    def call(identity, size):
        traces = []
        function = traced_once(lambda values: traces.append(1) or 2 * values, identity)
        return jax.jit(function)(np.ones(size)).tolist(), bool(traces)

    return call


def test_a_program_is_traced_once_for_each_identity_and_shape(run):
    assert run("a", 2) == ([2, 2], True)
    assert run("a", 2) == ([2, 2], False)
    assert run("a", 1) == ([2], True)
    assert run("b", 2) == ([2, 2], True)


def test_a_damaged_program_is_traced_again(run, tmp_path):
    run("a", 2)
    (path,) = (tmp_path / "traced").iterdir()
    path.write_bytes(path.read_bytes()[:-200] + bytes(200))
    assert run("a", 2) == ([2, 2], True)
    assert run("a", 2) == ([2, 2], False)


def test_bfloat16_scores_are_close_to_the_exact_ones(micro_run):
    text = ["The match was cancelled.", "It rained all day.", "Nobody came to the ground."]
    exact, rounded = (extsum_jax.load(micro_run, p)(text).scores for p in ("float32", "bfloat16"))
    assert exact != rounded
    assert rounded == pytest.approx(exact, abs=0.02)
