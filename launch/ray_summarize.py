"""Summarize a corpus of Parquet files on a Ray cluster that is running already.

    python launch/ray_summarize.py INPUT OUTPUT [--model M] [--sentences N]

Every node needs extsum-jax and ray[data], and must reach INPUT, OUTPUT and a model's folder.
"""

import argparse

import pyarrow as pa
import ray

import extsum_jax


def summarize(batch: pa.Table, model: extsum_jax.Summarizer, given: argparse.Namespace) -> pa.Table:
    texts = batch[given.text_field].to_pylist()
    summaries = list(model.pipe(texts, sentences=given.sentences, words=given.words))
    return pa.table(
        {
            "id": batch[given.id_field],
            "summary": pa.array([each.text for each in summaries], pa.string()),
            "indices": pa.array([each.indices for each in summaries], pa.list_(pa.int64())),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("input", help="a Parquet file or a folder of them, local or in a bucket")
    parser.add_argument("output", help="a new folder, for Parquet files in no particular order")
    parser.add_argument("--model", default="general")
    parser.add_argument("--text-field", default="text")
    parser.add_argument("--id-field", default="id")
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--sentences", type=int)
    length.add_argument("--words", type=int)
    given = parser.parse_args()

    model = extsum_jax.load(given.model)  # each worker is sent its name, and loads it once
    ray.init(address="auto")  # or the cluster named in RAY_ADDRESS
    records = ray.data.read_parquet(given.input).select_columns([given.id_field, given.text_field])
    summaries = records.map_batches(
        summarize, fn_args=(model, given), batch_size=256, batch_format="pyarrow"
    )
    summaries.write_parquet(given.output, mode=ray.data.SaveMode.ERROR)


if __name__ == "__main__":
    main()
