"""A loaded model in other processes and threads. The texts are model-written."""

import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import jax
import pytest
from fpdf import FPDF

import extsum_jax
from extsum_jax.config import BUNDLED_MODELS
from extsum_jax.summarizing import load, predictor
from extsum_jax.system import forks

TEXT = "The pier was closed in May. Storms had loosened its piles. Repairs will take a year."


def run_script(script, tmp_path):
    """In a process of its own, as this one has started JAX."""
    head = f"import extsum_jax, pytest\nmodel, texts = extsum_jax.load(), [{TEXT!r}] * 4\n"
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", head + script], env=offline, check=True, timeout=300)


@pytest.mark.parametrize("name", ["general", "lexrank"])
def test_a_model_pickles_as_a_short_description(name):
    model = extsum_jax.load(name)
    sent = pickle.dumps(model)
    assert len(sent) < 10_000
    assert pickle.loads(sent)(TEXT) == model(TEXT)


def test_a_run_is_found_again_from_another_folder(micro_run, tmp_path, monkeypatch):
    monkeypatch.chdir(micro_run.parent)
    model = extsum_jax.load(micro_run.name)
    sent = pickle.dumps(model)
    monkeypatch.chdir(tmp_path)
    assert pickle.loads(sent)(TEXT, strategy="coverage") == model(TEXT, strategy="coverage")


def test_a_model_that_has_changed_is_refused_when_called_and_not_when_unpickled(tmp_path):
    folder = shutil.copytree(BUNDLED_MODELS / "dialogue", tmp_path / "model")
    sent = pickle.dumps(extsum_jax.load(folder))
    shutil.copytree(BUNDLED_MODELS / "general", folder, dirs_exist_ok=True)
    assert pickle.dumps(extsum_jax.load(folder)) != sent
    received = pickle.loads(sent)
    with pytest.raises(extsum_jax.InputError, match="has changed since it was loaded"):
        received(TEXT)


def test_forked_workers_work_until_jax_has_started_and_then_name_the_remedy(tmp_path):
    script = """
import multiprocessing, sys
with multiprocessing.get_context("fork").Pool(1) as pool:
    forked = pool.map(model, texts)
assert forked == list(map(model, texts))
assert "scipy.linalg" not in sys.modules  # it would add a tenth to the start
with multiprocessing.get_context("fork").Pool(1, extsum_jax.load) as pool:
    with pytest.raises(extsum_jax.InputError, match="set_start_method"):
        pool.map(model, texts)
"""
    run_script(script, tmp_path)


def test_after_a_fork_loading_succeeds_and_training_does_not_start(monkeypatch, tmp_path):
    monkeypatch.setattr(forks, "_forked_from_jax", True)
    model = load.load()
    for use in (lambda: model(TEXT), model.warm_up, lambda: extsum_jax.train("general", tmp_path)):
        with pytest.raises(extsum_jax.InputError, match="was forked"):
            use()
    assert load.load("lead")(TEXT, sentences=1).indices == (0,)


def test_hugging_face_datasets_map_it_on_two_processes(tmp_path):
    pytest.importorskip("datasets", reason="datasets would hold back the lock's gcsfs; CI adds it")
    script = """
import datasets, multiprocess
def mapped():
    add = lambda batch, model: {"summary": [each.text for each in model.pipe(batch["text"])]}
    table = datasets.Dataset.from_dict({"text": texts})
    return list(table.map(add, batched=True, num_proc=2, fn_kwargs={"model": model})["summary"])
assert mapped() == [model(texts[0]).text] * 4
with pytest.raises(extsum_jax.InputError, match="set_start_method"):
    mapped()
multiprocess.set_start_method("spawn", force=True)
assert mapped() == [model(texts[0]).text] * 4
"""
    run_script(script, tmp_path)


def test_threads_read_pdfs_at_once():
    files = []
    for number in range(8):
        pdf = FPDF()
        pdf.add_page()
        pdf.set_font(("Times", "Helvetica", "Courier")[number % 3])
        pdf.multi_cell(150, text=" ".join(f"Pier {number}{i} was shut. {TEXT}" for i in range(9)))
        files.append(bytes(pdf.output()))
    model = extsum_jax.load()
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(model, files * 3)) == list(map(model, files)) * 3


@pytest.mark.parametrize("name", ["general", "micro_run"])
def test_after_warming_up_nothing_is_compiled(name, request, monkeypatch, caplog):
    monkeypatch.setattr(predictor, "_WARM_SENTENCES", predictor._WARM_SENTENCES[:-10])
    model = extsum_jax.load(name if name == "general" else request.getfixturevalue(name))
    model.warm_up()
    with jax.log_compiles():
        for repeats in (1, 7, 40, 150):
            model(TEXT.replace(". ", ", ") * repeats)
        list(model.pipe([TEXT] * 300))
    assert "Compiling" not in caplog.text
