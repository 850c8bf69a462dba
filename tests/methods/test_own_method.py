"""examples/mlp_head.py, as a researcher would use and edit it."""

import shutil
import sys
from pathlib import Path

import pytest

import extsum_jax
from extsum_jax.methods import registry

EXAMPLE = Path(__file__).parents[2] / "examples" / "mlp_head.py"
NAME = "mlp_head:MlpBertsum"


@pytest.fixture
def new_process(monkeypatch):
    """Forgets all that has been imported of the example."""
    path = list(sys.path)

    def forget():
        sys.path[:] = path
        registry.METHODS.pop(NAME, None)
        for module in ("mlp_head", "mlp_labels"):
            sys.modules.pop(module, None)

    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield forget
    forget()


def test_it_works_with_every_command_but_only_when_asked_for(
    extsum, micro_settings, quickstart, tmp_path, new_process
):
    file, run, model = Path(shutil.copy(EXAMPLE, tmp_path)), tmp_path / "run", tmp_path / "model"
    settings = [f"--config.{key}={value}" for key, value in micro_settings.items()]
    train = "train", "--config", file, "--workdir", run, *settings, "--config.train.epochs=1"
    trust, sample = ("--method", f"{file}:MlpBertsum"), quickstart / "sample.txt"
    assert extsum(*train)[0] == 0

    new_process()
    sys.path.append(str(tmp_path))
    status, _, error = extsum("summarize", sample, "--model", run)
    assert (status, f"--method {NAME}" in error, "mlp_head" in sys.modules) == (1, True, False)

    new_process()
    assert extsum("export", run, model, *trust)[0] == 0
    assert "mlp_head" in extsum("evaluate", "--model", run, *trust)[1]
    assert "mlp_head" in extsum("report", run, "--output", tmp_path / "report")[1]
    before = extsum_jax.load(model)(sample).scores
    assert before == extsum_jax.load(run)(sample).scores

    new_process()
    file.write_text(file.read_text().replace("nn.gelu", "nn.tanh"))
    assert "has changed since" in extsum("summarize", sample, "--model", model, *trust)[2]
    assert extsum_jax.load(model)(sample).scores != before
    assert "holds a different run: method_code" in extsum(*train)[2]


def test_an_edit_to_a_module_that_it_imports_gives_new_prepared_data(
    micro_settings, tmp_path, new_process
):
    file = tmp_path / EXAMPLE.name
    file.write_text(EXAMPLE.read_text() + "from mlp_labels import SMOOTHING\n")

    def prepared(smoothing, unrelated):
        new_process()
        (tmp_path / "mlp_labels.py").write_text(f"SMOOTHING = {smoothing}\n")
        (tmp_path / "notes.py").write_text(unrelated)
        return extsum_jax.prepare(file, micro_settings)

    assert prepared(0.1, "") == prepared(0.1, "# edited") != prepared(0.2, "")


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("bert", "or module:Class"),
        ("gone:Class", "cannot import"),
        ("json:dumps", "not a subclass"),
    ],
)
def test_a_wrong_name_gets_a_short_error(method, message, new_process):
    with pytest.raises(extsum_jax.InputError, match=message):
        extsum_jax.new_config(method)
