"""launch/ray_summarize.py on a Ray of one node, which talks to nothing but itself."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import extsum_jax

JOB = Path(__file__).parents[2] / "launch" / "ray_summarize.py"
LOCAL_ONLY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # On any system this binds to loopback. Otherwise Ray finds its address by a route to 8.8.8.8.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}
ON_A_NEW_CLUSTER = """
import os, subprocess, sys, ray
cluster = ray.init(
    address="local", num_cpus=1, num_gpus=0, resources={"TPU": 0}, include_dashboard=False,
    object_store_memory=100 << 20, _temp_dir=os.environ["HOME"],
)
os.environ["RAY_ADDRESS"] = cluster.address_info["gcs_address"]
assert os.environ["RAY_ADDRESS"].startswith("127.0.0.1:")
sys.exit(subprocess.call([sys.executable, *sys.argv[1:]], timeout=240))
"""


def test_the_job_gives_each_record_the_summary_that_pipe_does(quickstart, tmp_path):
    pytest.importorskip("ray", reason="Ray is in the dev extra")
    lines = (quickstart / "test.jsonl").read_text().splitlines()
    texts = [*(json.loads(line)["text"] for line in lines), None]
    corpus, output = tmp_path / "corpus.parquet", tmp_path / "summaries"
    pq.write_table(pa.table({"Ticket": range(len(texts)), "text": texts}), corpus)
    job = [JOB, corpus, output, "--id-field", "Ticket", "--sentences", "2"]
    with tempfile.TemporaryDirectory(dir="/tmp") as home:  # short, as a socket's path must be
        # Without this file Ray asks the clouds' metadata servers, even with usage statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        environment = os.environ | LOCAL_ONLY | {"HOME": home}
        subprocess.run([sys.executable, "-c", ON_A_NEW_CLUSTER, *job], env=environment, check=True)
    assert pq.read_table(output).sort_by("id").to_pylist() == [
        {"id": number, "summary": each.text, "indices": list(each.indices)}
        for number, each in enumerate(extsum_jax.load().pipe(texts, sentences=2))
    ]
