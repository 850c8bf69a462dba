import json
import shutil
from collections import Counter

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
from etils import epath

import extsum_jax
from extsum_jax.config import BUNDLED_MODELS
from extsum_jax.saved.checks import is_as_exported
from extsum_jax.saved.files import ModelFolder
from extsum_jax.saved.models import load_model


def edit_manifest(folder, change):
    manifest = json.loads((folder / "model.json").read_text())
    change(manifest)
    (folder / "model.json").write_text(json.dumps(manifest))


def edit_tensors(path, change):
    safetensors.numpy.save_file(change(safetensors.numpy.load_file(path)), path)


def zero_second_half(path):
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))


DAMAGE = {
    "no tables": lambda folder: (folder / "tables.safetensors").unlink(),
    "no weights": lambda folder: (folder / "weights.safetensors").unlink(),
    "no config": lambda folder: edit_manifest(folder, lambda m: m.pop("config")),
    "width": lambda folder: edit_manifest(folder, lambda m: m["config"].update({"head.width": 9})),
    "rounds": lambda folder: edit_manifest(
        folder, lambda m: m["config"].update({"head.rounds": 1})
    ),
    "half zeroed": lambda folder: zero_second_half(folder / "weights.safetensors"),
    "zeroed tables": lambda folder: zero_second_half(folder / "tables.safetensors"),
    "NaN": lambda folder: edit_tensors(
        folder / "weights.safetensors",
        lambda tensors: tensors | {"head/Dense_0/bias": tensors["head/Dense_0/bias"] * np.nan},
    ),
}


@pytest.mark.parametrize("has_checksums", [True, False])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_model_is_refused_on_loading(tmp_path, damage, has_checksums):
    folder = shutil.copytree(BUNDLED_MODELS / "dialogue", tmp_path / "model")
    if not has_checksums:  # as in format 1
        edit_manifest(folder, lambda manifest: manifest.pop("checksums"))
    DAMAGE[damage](folder)
    with pytest.raises(extsum_jax.InputError, match=r"(?i)copy it again"):
        extsum_jax.load(folder)


def test_settings_that_fit_may_be_edited(tmp_path):
    folder = shutil.copytree(BUNDLED_MODELS / "dialogue", tmp_path / "model")
    edit_manifest(folder, lambda manifest: manifest["config"].update(name="mine"))
    assert extsum_jax.load(folder).name == "mine"


@pytest.mark.parametrize("name", ["general", "dialogue"])
def test_a_bundled_models_checksums_spare_it_the_slow_check(name):
    assert is_as_exported(ModelFolder(BUNDLED_MODELS / name))


def test_loading_an_export_reads_each_file_once(monkeypatch):
    reads, kind = Counter(), type(epath.Path())
    opened = kind.open
    monkeypatch.setattr(
        kind, "open", lambda path, *a, **k: reads.update([path.name]) or opened(path, *a, **k)
    )
    load_model("dialogue")
    assert reads == {"model.json": 1, "weights.safetensors": 1, "tables.safetensors": 1}


def test_a_folder_does_not_replace_a_bundled_model(tmp_path, monkeypatch):
    shutil.copytree(BUNDLED_MODELS / "dialogue", tmp_path / "general")
    monkeypatch.chdir(tmp_path)
    assert (extsum_jax.load().name, extsum_jax.load("./general").name) == ("general", "dialogue")


def test_weights_in_bfloat16_get_a_short_error(tmp_path):
    folder = shutil.copytree(BUNDLED_MODELS / "dialogue", tmp_path / "model")
    edit_manifest(folder, lambda manifest: manifest.pop("checksums"))
    edit_tensors(
        folder / "weights.safetensors",
        lambda tensors: {name: tensors[name].astype(ml_dtypes.bfloat16) for name in tensors},
    )
    with pytest.raises(extsum_jax.InputError, match="store them as float32"):
        extsum_jax.load(folder)
