"""A run with its corpus, prepared data and workdir in a bucket is killed in a save, and resumed.

    python benchmarks/bucket_run.py

It must end with the weights of an unbroken run on a disk, and export them. The bucket is emulated
by fake-gcs-server, which must be on the PATH. Everything runs in a network namespace that has only
loopback (Linux's `unshare`), with anonymous clients. The quick start's encoder must be cached.
"""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

PORT = 4443
EMULATOR = f"http://127.0.0.1:{PORT}"
ANONYMOUS_CLIENTS = {
    "STORAGE_EMULATOR_HOST": EMULATOR,
    "FSSPEC_GCS": '{"token": "anon"}',
    "GCSFS_NO_TELEMETRY": "1",  # which would ask the metadata server
    "GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT": "false",  # which needs a gRPC service that is not emulated
    "TENSORSTORE_GCS_HTTP_URL": EMULATOR,
    "GOOGLE_AUTH_TOKEN_FOR_TESTING": "none",
    "EPATH_USE_TF": "0",  # TensorFlow's client knows only Google's address
    "HF_HUB_OFFLINE": "1",
    "JAX_PLATFORMS": "cpu",
}
SETTINGS = {"data.limits": "24,4,4", "train.epochs": 3, "train.validations": 3}  # 9 steps
SETTINGS |= {"train.batch_size": 8, "runtime.log_every": 1, "runtime.precision": "float32"}
KILLED_SAVE = "latest/6"


def without_googles_services() -> None:
    """orbax asks a gRPC service what kind a bucket is, and has no setting to stop it."""
    from orbax.checkpoint._src.path import gcs_utils

    patch.object(gcs_utils, "_get_bucket_info", lambda _: gcs_utils._BucketInfo()).start()
    patch("google.auth.default", lambda *_, **__: os.abort()).start()


def run_command(arguments: list[str]) -> int:
    """`extsum`, which dies if it is about to commit the save named by $KILLED_SAVE."""
    from orbax.checkpoint._src.path.atomicity import CommitFileTemporaryPath

    from extsum_jax.cli.main import main

    commit = CommitFileTemporaryPath.finalize

    async def commit_or_die(self: CommitFileTemporaryPath) -> None:
        if str(self.get_final()).endswith(os.environ.get("KILLED_SAVE", "never")):
            os.kill(os.getpid(), signal.SIGKILL)
        await commit(self)

    with patch.object(CommitFileTemporaryPath, "finalize", commit_or_die):
        return main(arguments)


def extsum(*arguments: object, status: int = 0, **environment: str) -> str:
    command = [sys.executable, __file__, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    output = done.stdout + done.stderr
    assert done.returncode == status and "Traceback" not in output, output
    return output


def check(scratch: Path) -> None:
    import gcsfs
    import jax
    import numpy as np
    from etils import epath

    from extsum_jax.config import PACKAGE
    from extsum_jax.evaluation.history import read_history
    from extsum_jax.saved.models import load_model

    corpus, bucket = PACKAGE / "resources/quickstart/train.jsonl", gcsfs.GCSFileSystem()
    bucket.dircache.use_listings_cache = False
    bucket.pipe("bucket/data/train.jsonl", corpus.read_bytes())
    train = ["train", "--config=quickstart", *(f"--config.{k}={v}" for k, v in SETTINGS.items())]
    remote = [*train, "--train=gs://bucket/data", "--config.runtime.prepared_dir=gs://bucket/ready"]
    run, unbroken = epath.Path("gs://bucket/run"), epath.Path(scratch / "unbroken")

    print(extsum(*remote, "--workdir", run, "--dry-run"))
    assert bucket.find("bucket") == ["bucket/data/train.jsonl"]
    print(extsum(*remote, "--workdir", "gs://absent/run", status=1))

    extsum(*remote, "--workdir", run, status=-signal.SIGKILL, KILLED_SAVE=KILLED_SAVE)
    assert bucket.find(f"bucket/run/checkpoints/{KILLED_SAVE}/params")
    print(f"killed with {KILLED_SAVE} written but not committed")
    for folder in ("best", "latest"):  # as other clients mark a folder
        bucket.pipe(f"bucket/run/checkpoints/{folder}/", b"")
    # With an empty cache, as on the machine that replaces a preempted one.
    output = extsum(*remote, "--workdir", run, EXTSUM_CACHE=str(scratch / "another"))
    assert "resuming after step 3" in output, output
    assert not bucket.glob("bucket/run/checkpoints/latest/[36]/**")
    assert bucket.find("bucket/run/tensorboard")
    extsum("export", run, "gs://bucket/model")
    extsum(*train, "--train", corpus, "--workdir", unbroken)

    latest = "checkpoints/latest"
    for ours, theirs in (run / latest, unbroken / latest), ("gs://bucket/model", unbroken):
        weights = load_model(ours).params, load_model(theirs).params
        jax.tree.map(np.testing.assert_array_equal, *weights)
    losses = [[line.get("loss") for line in read_history(each)] for each in (run, unbroken)]
    assert losses[0] == losses[1]
    print(extsum("evaluate", "--model", run))
    print("the resumed run's weights, export and losses equal those of an unbroken run on a disk")

    cluster = {"JAX_COORDINATOR_ADDRESS": f"127.0.0.1:{PORT + 1}", "EXTSUM_HOSTS": "2"}
    shared = [*train, "--train=gs://bucket/data", "--workdir=gs://bucket/two", "--distributed"]

    def host(index: str) -> str:
        return extsum(*shared, EXTSUM_HOST=index, EXTSUM_CACHE=str(scratch / index), **cluster)

    with ThreadPoolExecutor() as hosts:
        list(hosts.map(host, "01"))
    weights = load_model(f"gs://bucket/two/{latest}").params, load_model(unbroken / latest).params
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-3), *weights)
    print("so do those of two hosts that share only the bucket, to within rounding")


def main() -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"] or "IN_NAMESPACE" not in os.environ:
        script = 'ip link set lo up && IN_NAMESPACE=1 exec "$@"'
        assert "IN_NAMESPACE" not in os.environ, "the namespace has more than loopback"
        os.execvp("unshare", ["unshare", "-rn", "sh", "-c", script, "sh", sys.executable, __file__])
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    os.environ.update(ANONYMOUS_CLIENTS)
    without_googles_services()
    if sys.argv[1:]:
        sys.exit(run_command(sys.argv[1:]))
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["EXTSUM_CACHE"] = f"{scratch}/cache"
        Path(scratch, "buckets/bucket").mkdir(parents=True)
        flags = f"-scheme http -host 127.0.0.1 -port {PORT} -external-url {EMULATOR}"
        flags += f" -backend memory -log-level error -data {scratch}/buckets"
        with subprocess.Popen(["fake-gcs-server", *flags.split()]) as emulator:
            try:
                time.sleep(1)
                check(Path(scratch))
            finally:
                emulator.kill()


if __name__ == "__main__":
    main()
