"""A copy of the launch scripts, with a stand-in for every other program that they call."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# Each stand-in first appends its name and arguments to $CALLS: as one line, so in one write.
RECORDER = r"""#!/bin/bash
call=$(printf '%s\t' "${0##*/}" "$@")
echo "${call//$'\n'/<newline>}" >>"$CALLS"
"""


class Site:
    awkward = ('--config.name=it\'s  a "run"', "--train", "a b/*.txt", "$(exit 1); `x` & \\\n~", "")
    flags = ("--workdir", "gs://bucket/my run", *awkward)
    cpu_check = ("--dry-run", "--config.runtime.platform=", "--config.encoder.attention=plain")

    def __init__(self, folder):
        self.repository, self.zone = folder / "the repo", folder / "zone"
        self.workers = [self.zone / "workers" / number for number in "01"]
        self.hold, self._calls = folder / "hold", folder / "calls"  # trainers run while hold exists
        shutil.copytree(ROOT / "launch", self.repository / "launch")
        for name in ("requirements.txt", "requirements.lock", "pyproject.toml", ".gitignore"):
            shutil.copy(ROOT / name, self.repository)
        for worker in self.workers:
            worker.mkdir(parents=True)
        for source in Path(__file__).parent.glob("stand_ins/*/*"):
            program = folder / source.parent.name / source.name
            program.parent.mkdir(exist_ok=True)
            program.write_text(RECORDER + source.read_text())
            program.chmod(0o755)
        for file in (self._calls, self.zone / "node", self.zone / "request"):
            file.touch()
        self.processes = []
        self._environment = {
            "PATH": f"{folder / 'path'}:{os.defpath}",
            "HOME": str(folder),
            "CALLS": str(self._calls),
            "PACKAGES": str(folder / "venv"),
            "ZONE": str(self.zone),
            "HOLD": str(self.hold),
            "TPU_NAME": "pod",
            "TPU_ZONE": "zone-a",
            "TPU_TYPE": "v5litepod-32",
            "TPU_POLL_SECONDS": "0.05",
        }

    def start(self, script, *arguments, **variables):
        self.processes.append(
            subprocess.Popen(
                ["timeout", "--foreground", "90", self.repository / "launch" / script, *arguments],
                cwd=self.repository,
                env=self._environment | variables,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                start_new_session=True,
            )
        )
        return self.processes[-1]

    def run(self, script, *arguments, status=0, **variables):
        return self.await_end(self.start(script, *arguments, **variables), status)

    def await_line(self, process, part):
        assert any(part in line for line in process.stdout)

    def await_end(self, process, status=0):
        output = process.stdout.read()
        assert process.wait() == status, output
        return output

    def calls(self, program=None):
        lines = self._calls.read_text().splitlines()
        calls = [line.replace("<newline>", "\n").split("\t")[:-1] for line in lines]
        return [call[1:] for call in calls if program in (None, call[0])]

    def jax_builds(self):
        return [call[-1] for call in self.calls("uv") if call[0] == "pip"]


@pytest.fixture
def site(tmp_path):
    if sys.platform != "linux":
        pytest.skip("the scripts' hosts run Linux")
    site = Site(tmp_path)
    yield site
    site.hold.unlink(missing_ok=True)
    for process in site.processes:
        if process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
