import os
import pwd
import subprocess
import sys

from extsum_jax.system.cache import cache_dir


def test_without_a_home_the_cache_is_the_chosen_one_or_a_temporary_one(monkeypatch, tmp_path):
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)  # as under `docker run -u`
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("EXTSUM_CACHE", str(tmp_path))
    assert cache_dir() == tmp_path
    monkeypatch.delenv("EXTSUM_CACHE")
    assert cache_dir().is_absolute()
    assert os.access(cache_dir(), os.W_OK)


def test_loading_leaves_the_callers_jax_settings_alone():
    script = """
import jax, flax.linen, extsum_jax
before = dict(jax.config.values)
extsum_jax.load()("It rained. We left early.")
print([key for key in before if jax.config.values[key] != before[key]])
"""
    unset = {name: value for name, value in os.environ.items() if "JAX_COMPILATION" not in name}
    done = subprocess.run([sys.executable, "-c", script], env=unset, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[]\n", "")


def test_scoring_works_without_a_home(quickstart):
    script = f"""
import os, pwd
pwd.getpwuid = {{}}.__getitem__
del os.environ["HOME"]
import extsum_jax
extsum_jax.evaluate("lead", {str(quickstart / "test.jsonl")!r}, limit=1)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
