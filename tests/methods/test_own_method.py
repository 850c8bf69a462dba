"""examples/mlp_head.py, as a researcher would use and edit it."""

import importlib
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import extsum_jax
from extsum_jax import document
from extsum_jax.config import BUNDLED_MODELS
from extsum_jax.methods import registry

EXAMPLE = Path(__file__).parents[2] / "examples" / "mlp_head.py"
NAME = "mlp_head:MlpBertsum"
COVERAGE_VARIANTS = """
from extsum_jax.methods.coverage.method import Coverage

class Plain(Coverage):
    pass

class Counting(Coverage):
    @staticmethod
    def fit_tables(config, documents):
        return Coverage.fit_tables(config, documents) | {"mine": ...}

class Careful(Counting):
    @staticmethod
    def without_private_text(config, tables):
        return {name: tables[name] for name in tables if name != "mine"}
"""


@pytest.fixture
def new_process(monkeypatch):
    """Forgets all that has been imported of the example."""
    path = list(sys.path)

    def forget():
        sys.path[:] = path
        for name in [name for name in registry.METHODS if ":" in name]:
            del registry.METHODS[name]
        for module in ("mlp_head", "mlp_labels", "variants"):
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


def test_its_own_keys_and_a_reload_give_new_prepared_data_also_on_workers(
    micro_settings, tmp_path, new_process, monkeypatch, use_workers
):
    file = Path(shutil.copy(EXAMPLE, tmp_path))
    first = extsum_jax.prepare(file, micro_settings)
    assert extsum_jax.prepare(file, micro_settings | {"train.learning_rate": 0.1}) == first
    assert extsum_jax.prepare(file, micro_settings | {"head.width": 8}) != first
    file.write_text(file.read_text() + "SMOOTHING = 0.1\n")
    importlib.reload(sys.modules["mlp_head"])
    use_workers()
    monkeypatch.setattr(document, "_GROUP_CHARACTERS", 5000)
    assert extsum_jax.prepare(file, micro_settings) != first


def test_importing_it_is_not_taken_for_training_it(extsum, tmp_path, new_process):
    flags = "--workdir", tmp_path, "--method", f"{EXAMPLE}:MlpBertsum"
    status, _, error = extsum("train", "--config", "quickstart", *flags)
    assert (status, f"give --config.method={EXAMPLE}:MlpBertsum" in error) == (1, True)


@pytest.fixture
def coverage_variant(tmp_path, new_process):
    """Makes a model of one of COVERAGE_VARIANTS, with one more table: (folder, spec)."""

    def make(name):
        (tmp_path / "variants.py").write_text(COVERAGE_VARIANTS)
        folder = shutil.copytree(BUNDLED_MODELS / "dialogue", tmp_path / name)
        manifest = json.loads((folder / "model.json").read_text())
        manifest["config"]["method"], manifest["checksums"] = f"variants:{name}", None
        (folder / "model.json").write_text(json.dumps(manifest))
        tables = safetensors.numpy.load_file(folder / "tables.safetensors")
        tables |= {"public": np.ones(1, np.uint8), "mine": np.array([-np.inf])}  # as a log of 0 is
        safetensors.numpy.save_file(tables, folder / "tables.safetensors")
        return folder, f"{tmp_path}/variants.py:{name}"

    return make


def test_what_a_subclass_counts_is_exported_only_if_it_says_how(coverage_variant, tmp_path):
    def exported(name):
        folder, spec = coverage_variant(name)
        extsum_jax.use_method(spec)
        extsum_jax.export(folder, folder / "out")
        return safetensors.numpy.load_file(folder / "out" / "tables.safetensors")

    with pytest.raises(extsum_jax.InputError, match="may give it away"):
        exported("Counting")
    assert "mine" not in exported("Careful")
    assert "counted" in exported("Plain")


@pytest.mark.parametrize("is_its_own", [True, False])
def test_it_is_fine_tuned_from_its_own_or_its_parents_model(
    coverage_variant, quickstart, tmp_path, is_its_own
):
    folder, spec = coverage_variant("Plain")
    changes = {"init": str(folder) if is_its_own else "dialogue", "method": spec}
    changes |= {"data.train": str(quickstart / "train.jsonl"), "data.limits": (2, 1, 1)}
    assert extsum_jax.dry_run(None, tmp_path / "run", changes).steps


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("bert", "or module:Class"),
        ("gone:Class", "cannot import"),
        ("json:dumps", "not a subclass"),
        ("builtins:int", "not in a file"),
    ],
)
def test_a_wrong_name_gets_a_short_error(method, message, new_process):
    with pytest.raises(extsum_jax.InputError, match=message):
        extsum_jax.new_config(method)
