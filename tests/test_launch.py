"""The launch scripts, run in a copy of the repository against stand-ins for every other program."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from extsum_jax import load_config
from extsum_jax.batching.chunks import chunk_examples
from extsum_jax.batching.layout import Layout
from extsum_jax.batching.packing import pack

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the scripts' hosts run Linux")
ROOT = Path(__file__).parents[1]
AWKWARD = ['--config.name=it\'s  a "run"', "--train", "a b/*.txt", "$(exit 1); `x` & \\\n~", ""]
FLAGS = ["--workdir", "gs://bucket/my run", *AWKWARD]
TPU = {"TPU_NAME": "pod", "TPU_ZONE": "zone-a", "TPU_TYPE": "v5litepod-32"}
JOB = {"SLURM_JOB_ID": "7", "SLURM_NTASKS_PER_NODE": "2", "SLURM_GPUS_ON_NODE": "2"}
# Each stand-in first appends its name and arguments to $CALLS: as one line, so in one write.
RECORDER = r"""#!/bin/bash
call=$(printf '%s\t' "${0##*/}" "$@")
echo "${call//$'\n'/<newline>}" >>"$CALLS"
"""
STAND_INS = {
    "nvidia-smi": '[ -z "$NO_GPU" ]',
    "scontrol": "",
    "srun": 'while [[ $1 == -* ]]; do shift; done; exec "$@"',
    "gcloud": """
        for worker in "$WORKERS"/*; do
          if [ "$4" = scp ]; then cp "$5" "$worker"; fi
          if [ "$4" = ssh ]; then (cd "$worker" && bash -c "${7#--command=}") || exit; fi
        done""",
    "python3": """
        case "$1 $2" in
          -c*) [ -z "$OLD_PYTHON" ] ;;
          "-m venv") fill-venv "$3" ;;
          "-m pip") fill-venv "${@: -1}" ;;
        esac""",
    "fill-venv": """
        mkdir -p "$1/bin" && cp "$PACKAGES"/* "$1/bin"
        printf 'PATH=%q:$PATH' "$1/bin" >"$1/bin/activate"
    """,
}
IN_VENV = {
    "python": "",
    "pip": "",
    "uv": 'if [ "$1" = venv ]; then fill-venv "${@: -1}"; else sleep "${INSTALL_SECONDS:-0}"; fi; '
    '[ -z "$FAIL_INSTALL" ]',
    "extsum": """
        trap 'echo saved; exit 143' TERM
        echo "training on $EXTSUM_DATA"
        for _ in $(seq 600); do [ -e "$HOLD" ] || break; sleep 0.05; done
        exit "${STATUS:-0}"
    """,
}


class Site:
    def __init__(self, folder):
        self.repository, self.workers = folder / "the repo", [folder / "workers" / n for n in "01"]
        self.hold, self._calls = folder / "hold", folder / "calls"  # trainers run while hold exists
        shutil.copytree(ROOT / "launch", self.repository / "launch")
        for name in ("requirements.txt", "requirements.lock", "pyproject.toml", ".gitignore"):
            shutil.copy(ROOT / name, self.repository)
        for worker in self.workers:
            worker.mkdir(parents=True)
        for place, programs in (("bin", STAND_INS), ("packages", IN_VENV)):
            (folder / place).mkdir()
            for name, body in programs.items():
                (folder / place / name).write_text(RECORDER + body)
                (folder / place / name).chmod(0o755)
        self._calls.touch()
        self._environment = {
            "PATH": f"{folder / 'bin'}:{os.defpath}",
            "HOME": str(folder),
            "CALLS": str(self._calls),
            "PACKAGES": str(folder / "packages"),
            "WORKERS": str(folder / "workers"),
            "HOLD": str(self.hold),
        }

    def start(self, script, *arguments, **variables):
        return subprocess.Popen(
            [self.repository / "launch" / script, *arguments],
            cwd=self.repository,
            env=self._environment | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, script, *arguments, status=0, **variables):
        process = self.start(script, *arguments, **variables)
        output, _ = process.communicate(timeout=60)
        assert process.returncode == status, output
        return output

    def calls(self, program=None):
        lines = self._calls.read_text().splitlines()
        calls = [line.replace("<newline>", "\n").split("\t")[:-1] for line in lines]
        return [call[1:] for call in calls if program in (None, call[0])]

    def jax_builds(self):
        return [call[-1] for call in self.calls("uv") if call[0] == "pip"]


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    yield site
    site.hold.unlink(missing_ok=True)


def await_line(process, start):
    assert any(line.startswith(start) for line in process.stdout)


def test_the_scripts_pass_shellcheck():
    scripts = [*ROOT.glob("launch/*.sh"), ROOT / "launch/slurm.sbatch", ROOT / ".ci/run"]
    shellcheck = Path(sys.executable).with_name("shellcheck")
    command = [shellcheck, "--external-sources", "--source-path=SCRIPTDIR", *scripts]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_each_jax_build_is_installed_once_and_again_when_the_requirements_change(site):
    for variables in ({}, {"EXTSUM_JAX": "cuda13"}, {}):
        site.run("local.sh", *FLAGS, **variables)
    (site.repository / "requirements.txt").write_text("changed")
    site.run("local.sh", *FLAGS)
    assert site.jax_builds() == ["jax[cpu]", "jax[cuda13]", "jax[cpu]"]


def test_a_failed_install_is_not_trusted(site):
    site.run("gpu.sh", *FLAGS, status=1, FAIL_INSTALL="1")
    assert not site.calls("extsum")
    site.run("gpu.sh", *FLAGS)
    assert site.jax_builds() == ["jax[cuda12]"] * 2


def test_jobs_that_start_together_install_once(site):
    jobs = [site.start("slurm.sbatch", *FLAGS, **JOB, INSTALL_SECONDS="0.3") for _ in range(3)]
    assert all("training" in job.communicate()[0] for job in jobs)
    assert site.jax_builds() == ["jax[cuda12]"]


def test_gpu_passes_arguments_and_sigterm_to_the_trainer(site):
    site.hold.touch()
    process = site.start("gpu.sh", *FLAGS)
    await_line(process, "training")
    process.terminate()
    assert (process.communicate()[0], process.returncode) == ("saved\n", 143)
    assert site.calls("extsum") == [["train", "--config.runtime.platform=gpu", *FLAGS]]


@pytest.mark.parametrize(("status", "requeues"), [(0, []), (1, []), (143, [["requeue", "7"]])])
def test_slurm_requeues_only_a_run_that_was_told_to_stop(site, status, requeues):
    site.run("slurm.sbatch", *FLAGS, status=status, **JOB, STATUS=str(status))
    assert site.calls("scontrol") == requeues
    expected = ["train", "--distributed", "--config.runtime.platform=gpu", *FLAGS]
    assert site.calls("extsum") == [expected]


def test_slurm_waits_for_a_cancelled_run_to_save_and_does_not_requeue_it(site):
    site.hold.touch()
    process = site.start("slurm.sbatch", *FLAGS, **JOB)
    await_line(process, "training")
    os.killpg(process.pid, signal.SIGTERM)
    assert "saved" in process.communicate()[0]
    assert (process.returncode, site.calls("scontrol")) == (143, [])


def test_slurm_does_not_requeue_for_ever(site):
    site.run("slurm.sbatch", *FLAGS, status=2, **JOB, STATUS="143", SLURM_RESTART_COUNT="50")
    assert not site.calls("scontrol")


def test_a_tpu_from_creation_to_deletion(site):
    subprocess.run(["git", "init", "--quiet"], cwd=site.repository, check=True)
    (site.repository / "my config.py").write_text("not committed")
    (site.repository / "runs").mkdir()
    (site.repository / "runs" / "ignored").touch()
    site.hold.touch()

    site.run("tpu.sh", "create", "--spot", **TPU)
    assert shlex.join(site.calls("gcloud")[0]) == (
        "compute tpus tpu-vm create pod --accelerator-type=v5litepod-32 "
        "--version=v2-alpha-tpuv5-lite --spot --zone=zone-a"
    )
    assert "setup first" in site.run("tpu.sh", "run", *FLAGS, status=1, **TPU)
    site.run("tpu.sh", "setup", **TPU, OLD_PYTHON="1")
    assert [call[-2] for call in site.calls("uv") if call[0] == "venv"] == [">=3.12,<3.15"] * 2
    for worker in site.workers:
        assert (worker / "extsum-jax" / "my config.py").read_text() == "not committed"
        assert not (worker / "extsum-jax" / "runs").exists()

    site.run("tpu.sh", "run", *FLAGS, **TPU, EXTSUM_DATA="gs://my data")  # returns; they train on
    for _ in range(600):
        if site.run("tpu.sh", "logs", **TPU) == "training on gs://my data\n" * 2:
            break
        time.sleep(0.05)
    for again in (["run", *FLAGS], ["setup"]):
        assert "in progress" in site.run("tpu.sh", *again, status=1, **TPU)
    for _ in range(2):
        site.run("tpu.sh", "stop", **TPU)
    assert site.run("tpu.sh", "logs", **TPU) == "training on gs://my data\nsaved\n" * 2
    expected = ["train", "--distributed", "--config.runtime.platform=tpu", *FLAGS]
    assert site.calls("extsum") == [expected] * 2
    assert site.jax_builds() == ["jax[tpu]"] * 2

    assert all("--worker=all" in call for call in site.calls("gcloud")[1:])
    site.run("tpu.sh", "delete", **TPU)
    assert [call[3:] for call in site.calls("gcloud") if "delete" in call] == [
        ["delete", "pod", "--zone=zone-a"]
    ]


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        (["gpu.sh", "--dry-run", *FLAGS], "exec extsum train"),
        (["slurm.sbatch", *FLAGS, "--dry-run"], "srun"),
        (["tpu.sh", "--dry-run", "create"], "tpu-vm create pod"),
        (["tpu.sh", "setup", "--dry-run"], "tpu-vm scp"),
        (["tpu.sh", "run", "--dry-run", *FLAGS], "tpu-vm ssh pod"),
        (["tpu.sh", "delete", "--dry-run"], "tpu-vm delete pod"),
    ],
)
def test_a_dry_run_only_prints(site, command, shown):
    assert shown in site.run(*command, **TPU)
    assert not site.calls()


def test_a_dry_run_can_be_pasted(site):
    printed = site.run("gpu.sh", "--dry-run", *FLAGS)
    (site.repository / "launch" / "local.sh").write_text(f"#!/bin/bash\n{printed}")
    site.run("local.sh")
    assert site.calls("extsum") == [["train", "--config.runtime.platform=gpu", *FLAGS]]
    assert site.jax_builds() == ["jax[cuda12]"]


@pytest.mark.parametrize(
    ("command", "variables", "message"),
    [
        (["gpu.sh"], {}, "launch/gpu.sh [--dry-run] --config C"),
        (["gpu.sh", "--config", "c"], {}, "give --workdir"),
        (["gpu.sh", *FLAGS], {"NO_GPU": "1"}, "no NVIDIA GPU found"),
        (["gpu.sh", *FLAGS], {"EXTSUM_JAX": "tpu"}, "must be cuda12 or cuda13"),
        (["local.sh"], {"EXTSUM_JAX": "cuda"}, "must be cpu, cuda12, cuda13 or tpu"),
        (["slurm.sbatch", *FLAGS], {}, "submit this with sbatch"),
        (["slurm.sbatch", *FLAGS], JOB | {"SLURM_GPUS_ON_NODE": "4"}, "the GPUs on a node, 4"),
        (["tpu.sh", "destroy"], TPU, "launch/tpu.sh delete"),
        (["tpu.sh", "delete"], {"TPU_NAME": "pod"}, "set TPU_NAME and TPU_ZONE"),
        (["tpu.sh", "create"], TPU | {"TPU_TYPE": ""}, "set TPU_TYPE"),
        (["tpu.sh", "run", "--workdir=runs/a"], TPU, "must share --workdir"),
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
    layout = Layout(32, config.runtime.tokens_per_device)
    (batch,) = pack(chunks[: config.train.batch_size], length, layout)
    real = batch["segments"].reshape(32, 16 * 512) > 0
    assert real.any(1).all()
    assert real.mean() > 0.9
