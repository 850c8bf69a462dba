"""Installing, and the launchers for one host and for Slurm."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from extsum_jax import load_config
from extsum_jax.batching.batches import BatchLimits
from extsum_jax.batching.chunks import chunk_examples
from extsum_jax.batching.packing import pack

ROOT = Path(__file__).parents[2]
JOB = {"SLURM_JOB_ID": "7", "SLURM_NTASKS_PER_NODE": "2", "SLURM_GPUS_ON_NODE": "2"}
SHARED = ["--workdir", "gs://bucket/run"]


def test_the_scripts_pass_shellcheck():
    scripts = [*ROOT.glob("launch/**/*.sh"), *ROOT.glob("benchmarks/*.sh")]
    scripts += [ROOT / "launch/slurm.sbatch", ROOT / ".ci/run"]
    shellcheck = Path(sys.executable).with_name("shellcheck")
    command = [shellcheck, "--external-sources", "--source-path=SCRIPTDIR", *scripts]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_lock_names_only_versions():
    lines = (ROOT / "requirements.lock").read_text().splitlines()
    assert all("==" in line and "://" not in line for line in lines if not line.startswith("#"))


def test_each_jax_build_is_installed_once_and_again_when_the_lock_changes(site):
    for variables in ({}, {"EXTSUM_JAX": "cuda13"}, {}):
        site.run("local.sh", *SHARED, **variables)
    (site.repository / "requirements.lock").write_text("changed")
    site.run("local.sh", *SHARED)
    assert site.jax_builds() == ["jax[cpu]", "jax[cuda13]", "jax[cpu]"]


@pytest.mark.parametrize(("build", "pythons"), [("cpu", ">=3.11,<3.15"), ("tpu", ">=3.12,<3.15")])
def test_uv_provides_a_python_that_suits_the_build(site, build, pythons):
    site.run("local.sh", *SHARED, OLD_PYTHON="1", EXTSUM_JAX=build)
    assert [call[-2] for call in site.calls("uv") if call[0] == "venv"] == [pythons]


@pytest.mark.parametrize(
    ("trouble", "status", "message"),
    [
        ({"FAIL_INSTALL": "1"}, 1, "Installing"),
        ({"OLD_PYTHON": "1", "NO_DOWNLOAD": "1"}, 2, "install Python 3.12 to 3.14"),
        ({"OLD_VENV": "1"}, 2, "needs Python 3.12 to 3.14; remove"),
    ],
)
def test_a_failed_install_is_not_trusted(site, trouble, status, message):
    assert message in site.run("gpu.sh", *SHARED, status=status, **trouble)
    assert not site.calls("extsum")
    assert "Installing" in site.run("gpu.sh", *SHARED)


def test_jobs_that_start_together_install_once(site):
    jobs = [site.start("slurm.sbatch", *SHARED, **JOB, INSTALL_SECONDS="0.3") for _ in range(3)]
    assert all("train on" in site.await_end(job) for job in jobs)
    assert site.jax_builds() == ["jax[cuda12]"]


def test_gpu_checks_then_passes_arguments_and_sigterm_to_the_trainer(site):
    site.hold.touch()
    process = site.start("gpu.sh", *site.flags)
    site.await_line(process, "train on")
    process.terminate()
    assert site.await_end(process, 143) == "saved\n"
    flags = ["--config.runtime.platform=gpu", *site.flags]
    assert site.calls("extsum") == [["train", "--dry-run", *flags], ["train", *flags]]


@pytest.mark.parametrize(
    "command", [["gpu.sh"], ["slurm.sbatch"], ["slurm.sbatch", "submit", "--"]]
)
def test_nothing_is_started_after_a_failed_check(site, command):
    site.run(*command, *SHARED, status=1, **JOB, CHECK_STATUS="1")
    assert (len(site.calls("extsum")), site.calls("sbatch")) == (1, [])
    site.run(*command, *SHARED, "--no-check", **JOB, CHECK_STATUS="1")


@pytest.mark.parametrize(
    ("script", "action", "platforms", "added"),
    [
        ("local.sh", "prepare", "any", []),
        ("local.sh", "evaluate", "any", []),
        ("gpu.sh", "prepare", "cpu", []),
        ("gpu.sh", "evaluate", "cuda,cpu", []),
        ("slurm.sbatch", "prepare", "cpu", ["--shard", "1/2"]),
        ("slurm.sbatch", "evaluate", "cuda,cpu", []),
    ],
)
def test_each_launcher_prepares_and_evaluates(site, script, action, platforms, added):
    assert f"{action} on {platforms} " in site.run(script, action, *site.awkward, **JOB)
    assert site.calls("extsum") == [[action, *site.awkward, *added]]


def test_slurm_submits_a_run_that_it_has_checked(site):
    site.run("slurm.sbatch", "submit", "--nodes=4", "--", *site.flags)
    assert site.calls("extsum") == [["train", *site.flags, *site.cpu_check]]
    assert site.calls("sbatch") == [["--nodes=4", "launch/slurm.sbatch", "--no-check", *site.flags]]


@pytest.mark.parametrize(("status", "requeues"), [(0, []), (1, []), (143, [["requeue", "7"]])])
def test_slurm_requeues_only_a_run_that_was_told_to_stop(site, status, requeues):
    again = JOB | {"SLURM_RESTART_COUNT": "1"}
    site.run("slurm.sbatch", *site.flags, status=status, **again, STATUS=str(status))
    assert site.calls("scontrol") == requeues
    expected = ["train", "--distributed", "--config.runtime.platform=gpu", *site.flags]
    assert site.calls("extsum") == [expected]


@pytest.mark.parametrize(("reason", "requeues"), [("None", []), ("TimeLimit", [["requeue", "7"]])])
def test_a_job_that_slurm_ends_is_requeued_only_at_its_time_limit(site, reason, requeues):
    site.hold.touch()
    process = site.start("slurm.sbatch", *SHARED, **JOB, REASON=reason)
    site.await_line(process, "train on")
    os.killpg(process.pid, signal.SIGTERM)
    assert "saved" in site.await_end(process, 143)
    assert site.calls("scontrol") == requeues


def test_slurm_does_not_requeue_for_ever(site):
    site.run("slurm.sbatch", *SHARED, status=2, **JOB, STATUS="143", SLURM_RESTART_COUNT="50")
    assert not site.calls("scontrol")


def test_slurm_trains_on_cpu_nodes(site):
    site.run("slurm.sbatch", *SHARED, SLURM_JOB_ID="7", EXTSUM_JAX="cpu")
    assert "--config.runtime.platform=cpu" in site.calls("extsum")[-1]
    assert site.jax_builds() == ["jax[cpu]"]


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        (["gpu.sh", *SHARED], "exec extsum train"),
        (["slurm.sbatch", *SHARED], "--wait=0 --cpus-per-task=4 extsum train"),
        (["slurm.sbatch", "submit", "--nodes=2", "--", *SHARED], "sbatch --nodes=2"),
        (["tpu.sh", "create"], "tpu-vm create pod"),
        (["tpu.sh", "setup"], "tpu-vm scp"),
        (["tpu.sh", "run", *SHARED], "tpu-vm ssh pod"),
        (["tpu.sh", "prepare", "--config.runtime.prepared_dir=/mnt"], "--shard"),
        (["tpu.sh", "evaluate"], "--worker=0"),
        (["tpu.sh", "status"], "tpu-vm list"),
        (["tpu.sh", "delete"], "tpu-vm delete pod"),
        (["tpu.sh", "supervise", "--queued", "--delete", *SHARED], "queued-resources create pod"),
    ],
)
def test_a_dry_run_only_prints(site, command, shown):
    printed = site.run(*command, "--dry-run", HF_TOKEN="hf_secret")
    assert shown in printed
    assert "hf_secret" not in printed
    assert not site.calls()


def test_a_dry_run_can_be_pasted(site):
    printed = site.run("gpu.sh", "--dry-run", *site.flags)
    (site.repository / "launch" / "local.sh").write_text(f"#!/bin/bash\n{printed}")
    site.run("local.sh")
    assert site.calls("extsum")[-1] == ["train", "--config.runtime.platform=gpu", *site.flags]
    assert site.jax_builds() == ["jax[cuda12]"]


@pytest.mark.parametrize(
    ("command", "variables", "message"),
    [
        (["gpu.sh"], {}, "launch/gpu.sh [--dry-run]"),
        (["gpu.sh", "--config", "c"], {}, "give --workdir"),
        (["gpu.sh", *SHARED], {"NO_GPU": "1"}, "no NVIDIA GPU found"),
        (["gpu.sh", *SHARED], {"EXTSUM_JAX": "tpu"}, "must be one of cuda12 cuda13"),
        (["local.sh"], {"EXTSUM_JAX": "cuda"}, "must be cpu, cuda12, cuda13 or tpu"),
        (["slurm.sbatch", *SHARED], {}, "submit this with sbatch"),
        (["slurm.sbatch", "submit", *SHARED], {}, "put -- between"),
        (["slurm.sbatch", *SHARED], JOB | {"SLURM_GPUS_ON_NODE": "4"}, "the GPUs on a node, 4"),
        (["tpu.sh", "destroy"], {}, "launch/tpu.sh delete"),
        (["tpu.sh", "delete"], {"TPU_ZONE": ""}, "set TPU_NAME and TPU_ZONE"),
        (["tpu.sh", "create"], {"TPU_TYPE": ""}, "set TPU_TYPE"),
        (["tpu.sh", "create"], {"TPU_TYPE": "v5e-32"}, "v5litepod-N (which is v5e)"),
        (["tpu.sh", "supervise", *SHARED], {"TPU_TYPE": "tpu7x-8"}, "in TPU_IMAGE"),
        (["tpu.sh", "run", "--workdir=runs/a"], {}, "must share --workdir"),
        (["tpu.sh", "prepare"], {}, "must share --config.runtime.prepared_dir"),
    ],
)
def test_a_mistake_is_explained_before_anything_is_done(site, command, variables, message):
    assert message in site.run(*command, status=2, **variables)
    assert site.calls() == site.calls("nvidia-smi")


def test_one_step_of_the_pod_config_gives_all_32_chips_work_in_one_batch():
    config, random = load_config("bertsum_arxiv_pod"), np.random.default_rng(0)
    length, chunks = config.examples.max_tokens, []
    while len(chunks) < config.train.batch_size:
        paper = [[5] * size for size in random.integers(8, 70, 200)]
        kept = chunk_examples(paper, length, 1, 2)
        chunks += [chunk for chunk in kept if len(chunk["tokens"]) >= config.examples.min_tokens]
    limits = BatchLimits(32, config.runtime.tokens_per_device)
    (batch,) = pack(chunks[: config.train.batch_size], length, limits)
    real = batch["segments"].reshape(32, 16 * 512) > 0
    assert real.any(1).all()
    assert real.mean() > 0.9
