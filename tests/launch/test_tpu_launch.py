"""tpu.sh, against a stand-in for gcloud whose two workers are folders."""

import os
import shlex
import signal
import subprocess
import time

import pytest

SHARED = ["--workdir", "gs://bucket/run"]


@pytest.fixture
def site(site):
    for command in ("init --quiet", "add ."):
        subprocess.run(["git", *command.split()], cwd=site.repository, check=True)
    return site


@pytest.fixture
def pod(site):
    site.run("tpu.sh", "create")
    site.run("tpu.sh", "setup")
    return site


def lifecycle(site):
    return [" ".join(call[2:4]) for call in site.calls("gcloud") if call[3] in ("create", "delete")]


def trainings(site):
    return [call for call in site.calls("extsum") if "--distributed" in call]


def await_training(site, process, count):
    site.await_line(process, "the run has started")
    for _ in range(1200):
        if len(trainings(site)) == count:
            return
        time.sleep(0.05)
    pytest.fail("the trainers did not start")


def test_a_tpu_from_creation_to_deletion(site):
    site.hold.touch()
    assert site.run("tpu.sh", "status", status=1) == "pod: ABSENT\n"
    site.run("tpu.sh", "create", "--spot")
    assert shlex.join(site.calls("gcloud")[-1]) == (
        "compute tpus tpu-vm create pod --accelerator-type=v5litepod-32 "
        "--version=v2-alpha-tpuv5-lite --spot --zone=zone-a"
    )
    assert "setup first" in site.run("tpu.sh", "run", *site.flags, status=1)
    site.run("tpu.sh", "setup")
    assert site.jax_builds() == ["jax[tpu]"] * 2

    site.run("tpu.sh", "run", *site.flags, EXTSUM_DATA="gs://my data", EXTSUM_CACHE="/disk")
    assert site.run("tpu.sh", "status").count("running on") == 2
    for again in (["run", *SHARED], ["setup"]):
        assert "in progress" in site.run("tpu.sh", *again, status=1)
    for _ in range(2):
        site.run("tpu.sh", "stop")
    assert site.run("tpu.sh", "status", status=1).count("stopped on") == 2
    assert site.run("tpu.sh", "logs") == "train on any with gs://my data /disk\nsaved\n" * 2
    train = ["train", "--distributed", "--config.runtime.platform=tpu", *site.flags]
    assert site.calls("extsum") == [["train", *site.flags, *site.cpu_check], train, train]

    site.run("tpu.sh", "delete")
    assert site.calls("gcloud")[-1][2:] == ["tpu-vm", "delete", "pod", "--zone=zone-a"]


def test_only_code_is_uploaded(site):
    sent = ["configs/my config.py", "extsum_jax/new.py"]
    private = [".env", "notes.py", "tickets.csv", "configs/.env", "extsum_jax/mine.jsonl"]
    for name in sent + private:
        (site.repository / name).parent.mkdir(exist_ok=True)
        (site.repository / name).touch()
    subprocess.run(["git", "add", "--force", ".env"], cwd=site.repository, check=True)
    site.run("tpu.sh", "create")
    site.run("tpu.sh", "setup")
    for worker in site.workers:
        assert [name for name in sent + private if (worker / "extsum-jax" / name).exists()] == sent


def test_an_ssh_agent_is_started_only_if_the_key_is_in_none(pod):
    assert len(pod.calls("ssh-agent")) == 1
    pod.run("tpu.sh", "stop", SSH_AUTH_SOCK=str(pod.zone))
    assert len(pod.calls("ssh-agent")) == 1


def test_the_token_reaches_the_workers_in_no_command_or_log(pod):
    shown = pod.run("tpu.sh", "run", *SHARED, HF_TOKEN="hf_secret") + pod.run("tpu.sh", "logs")
    assert "hf_secret" not in shown + repr(pod.calls())
    assert "HF_TOKEN_PATH=../extsum-hf-token" in repr(pod.calls("gcloud"))
    for worker in pod.workers:
        token = worker / "extsum-hf-token"
        assert (token.read_text(), token.stat().st_mode & 0o777) == ("hf_secret\n", 0o600)


@pytest.mark.parametrize("flag", ["--internal-ip", "--tunnel-through-iap"])
def test_ssh_flags_go_to_every_connection(site, flag):
    site.run("tpu.sh", "create")
    site.run("tpu.sh", "setup", TPU_SSH_FLAGS=flag)
    assert all(flag in call for call in site.calls("gcloud")[1:])


def test_run_fails_if_its_check_does_or_a_worker_dies(pod):
    pod.run("tpu.sh", "run", *SHARED, status=1, CHECK_STATUS="1")
    assert not trainings(pod)
    pod.hold.touch()
    dying = {"CRASHING_WORKER": "1", "TPU_POLL_SECONDS": "2"}
    shown = pod.run("tpu.sh", "run", *SHARED, status=1, **dying)
    assert "it crashed" in shown
    assert "bills until it is deleted" in shown
    assert "with exit status 1" in pod.run("tpu.sh", "status", status=1)


def test_every_worker_prepares_a_shard_and_one_evaluates(pod):
    flags = ["--config.runtime.prepared_dir", "gs://bucket/prepared"]
    assert pod.run("tpu.sh", "prepare", *flags).count("prepare on cpu") == 2
    assert sorted(pod.calls("extsum")) == [["prepare", *flags, "--shard", f"{n}/2"] for n in "01"]
    pod.run("tpu.sh", "prepare", *flags, status=1, CRASHING_WORKER="0")
    assert pod.run("tpu.sh", "evaluate", *pod.awkward).count("evaluate on tpu,cpu") == 1
    assert pod.calls("extsum")[-1] == ["evaluate", *pod.awkward]


def set_states(site, **states):
    for name, state in states.items():
        (site.zone / "draft").write_text(state)
        (site.zone / "draft").replace(site.zone / name)


def preempt(site, **states):
    trainers = [int((worker / "extsum-jax/train.pid").read_text()) for worker in site.workers]
    set_states(site, **states)
    for trainer in trainers:
        os.kill(trainer, signal.SIGTERM)


def test_a_spot_run_is_seen_through_a_preemption_and_a_full_zone(site):
    site.hold.touch()
    process = site.start("tpu.sh", "supervise", "--spot", "--delete", *site.flags)
    await_training(site, process, 2)
    (site.zone / "full").touch()
    preempt(site, node="PREEMPTED\n")
    site.await_line(process, "ABSENT")
    (site.zone / "full").unlink()
    await_training(site, process, 4)
    site.hold.unlink()
    assert "has finished" in site.await_end(process)
    assert all(call[3:] == list(site.flags) for call in trainings(site))
    assert all("--spot" in call for call in site.calls("gcloud") if "create" in call)
    assert lifecycle(site).count("tpu-vm delete") == 2
    assert not (site.zone / "node").read_text()


def test_a_queued_resource_is_awaited_and_asked_for_again(site):
    site.hold.touch()
    process = site.start("tpu.sh", "supervise", "--queued", *SHARED)
    for count in (2, 4):
        site.await_line(process, "WAITING_FOR_RESOURCES")
        set_states(site, node="READY\n", request="ACTIVE\n")
        await_training(site, process, count)
        if count == 2:
            preempt(site, request="SUSPENDED\tSERVICE\n", node="")
    site.hold.unlink()
    assert "bills until it is deleted" in site.await_end(process)
    assert lifecycle(site) == [
        f"queued-resources {verb}" for verb in ("create", "delete", "create")
    ]


def test_supervising_creates_nothing_unless_the_workers_files_pass_the_check(site):
    (site.repository / "tickets.csv").touch()
    shown = site.run("tpu.sh", "supervise", *SHARED, status=1, CHECK_STATUS="1")
    assert "checked among launch" in shown
    assert "tickets.csv" not in shown
    assert not site.calls("gcloud")


def test_a_run_that_keeps_failing_is_given_up_with_its_log(site):
    site.hold.touch()  # so that the other worker hangs
    shown = site.run("tpu.sh", "supervise", "--delete", *SHARED, status=1, CRASHING_WORKER="1")
    assert shown.rindex("it crashed") < shown.index("ended 3 times")
    assert lifecycle(site) == ["tpu-vm create", "tpu-vm delete"]


@pytest.mark.parametrize(
    ("action", "status", "message"),
    [("stop", 1, "was stopped"), ("delete", 2, "not made again")],
)
def test_supervising_does_not_undo_what_the_user_does(site, action, status, message):
    site.hold.touch()
    process = site.start("tpu.sh", "supervise", "--delete", *SHARED)
    await_training(site, process, 2)
    if action == "stop":
        site.run("tpu.sh", action)
    else:
        set_states(site, node="")
    assert message in site.await_end(process, status)
    assert (lifecycle(site), len(trainings(site))) == (["tpu-vm create"], 2)


def test_supervising_takes_up_its_own_run_and_no_other(pod):
    pod.hold.touch()
    pod.run("tpu.sh", "run", *pod.flags)
    assert "another job" in pod.run("tpu.sh", "supervise", "--delete", *SHARED, status=2)
    process = pod.start("tpu.sh", "supervise", *pod.flags)
    pod.await_line(process, "already running")
    pod.hold.unlink()
    assert "has finished" in pod.await_end(process)
    assert (lifecycle(pod), len(trainings(pod))) == (["tpu-vm create"], 2)


def test_an_api_that_does_not_answer_is_not_taken_for_a_missing_tpu(site):
    (site.zone / "out-of-reach").touch()
    assert "giving up" in site.run("tpu.sh", "supervise", *SHARED, status=1, TPU_POLL_SECONDS="0")
    assert not lifecycle(site)
