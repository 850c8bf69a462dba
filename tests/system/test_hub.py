import logging

import huggingface_hub
import pytest

import extsum_jax
from extsum_jax.system.hub import model_folder


@pytest.fixture
def downloads(tmp_path, monkeypatch):
    """Stands in for the hub, and lists what was asked of it."""
    asked = []

    def download(repository, revision, allow_patterns):
        asked.append((repository, revision))
        for name in allow_patterns:
            (tmp_path / name).touch()
        return tmp_path

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.chdir(tmp_path)
    return asked


@pytest.mark.parametrize("name", ["runs/mine", "Models/x", "mine/typo", "./a/b", "a/b/c", "typo"])
def test_a_mistyped_path_is_not_fetched(downloads, tmp_path, name):
    (tmp_path / "mine").mkdir()
    with pytest.raises(extsum_jax.InputError, match="no model at"):
        extsum_jax.load(name)
    assert not downloads


def test_a_download_is_logged_and_takes_a_revision(downloads, caplog):
    with caplog.at_level(logging.INFO, "extsum_jax"):
        model_folder("runs/mine@v2", [], ["model.json"])
    assert set(downloads) == {("runs/mine", "v2")}
    assert "downloading model.json of runs/mine@v2" in caplog.text


def test_a_revision_names_a_hub_model_though_a_folder_has_its_owners_name(downloads, tmp_path):
    (tmp_path / "mine").mkdir()
    with pytest.raises(extsum_jax.InputError, match="damaged"):  # the stand-in's files are empty
        extsum_jax.load("mine/model@main")
    assert set(downloads) == {("mine/model", "main")}
