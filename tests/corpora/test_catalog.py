"""`tfds:` sources, on small datasets in TFDS's own on-disk format."""

import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from extsum_jax.corpora.corpus import Corpus
from extsum_jax.corpora.fields import Fields
from extsum_jax.corpora.splits import open_splits
from extsum_jax.errors import InputError


def paper(n):
    return {
        "article": f"we study case {n} . and more ,\nit works .\nwe stop .",
        "abstract": f" case {n} works . \n that is all . ",
        "section_names": "introduction\nresults",
    }


def story(n):
    return {
        "id": f"s{n}",
        "article": f"Story {n} begins. It ends.",
        "highlights": "It began .\nIt ended .",
    }


def note(n):
    return {"lines": [f"Café {n}. Open.", "Shut."], "gist": "Hours.", "labels": [0, 1]}


@pytest.fixture(scope="module", autouse=True)
def data_dir(tmp_path_factory):
    from extsum_jax.system.tensorflow import tf, tfds

    def store(name, config, version, example, sizes, file_format="tfrecord"):
        text = tfds.features.Text()
        lists = {"lines": tfds.features.Sequence(text), "labels": tfds.features.Sequence(tf.int64)}

        class Tiny(tfds.core.GeneratorBasedBuilder, skip_registration=True):
            VERSION = tfds.core.Version(version)
            BUILDER_CONFIGS = [tfds.core.BuilderConfig(name=config)] if config else []

            def _info(self):
                features = {key: lists.get(key, text) for key in example(0)}
                return tfds.core.DatasetInfo(
                    builder=self, features=tfds.features.FeaturesDict(features)
                )

            def _split_generators(self, _):
                return {split: self._generate_examples(ns) for split, ns in sizes.items()}

            def _generate_examples(self, numbers):
                return ((n, example(n)) for n in numbers)

        Tiny.name = name
        Tiny(data_dir=folder, file_format=file_format).download_and_prepare()

    def refuse(*arguments):
        calls.append(arguments)
        raise OSError("no network")

    def offline(builder):
        if builder.name != "raced_stories":
            raise OSError("offline")
        prepare(builder)

    prepare = tfds.core.DatasetBuilder.download_and_prepare

    calls = []
    folder = tmp_path_factory.mktemp("tfds")
    three = {"train": range(6), "validation": range(6, 8), "test": range(8, 11)}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TFDS_DATA_DIR", str(folder))
        patch.setattr(socket, "getaddrinfo", refuse)
        patch.setattr(socket.socket, "connect", refuse)
        store("scientific_papers", "arxiv", "1.1.1", paper, three)
        store("cnn_dailymail", None, "3.4.0", story, three)
        store("notes", None, "1.0.0", note, {"train": range(10)})
        store("array_notes", None, "1.0.0", note, {"train": range(2)}, "array_record")
        patch.setattr(tfds.core.DatasetBuilder, "download_and_prepare", offline)
        yield folder
    assert not calls, "local data must cause no network call"


@pytest.mark.parametrize("name", ["scientific_papers", "scientific_papers/arxiv:1.1.1"])
def test_scientific_papers_keep_their_sentences(name):
    documents = sorted(Corpus(f"tfds:{name}", split="validation"), key=lambda d: d.source)
    assert len(documents) == 2
    assert documents[0].texts == ["we study case 6 . and more ,", "it works .", "we stop ."]
    assert documents[0].references == (("case 6 works .", "that is all ."),)


def test_a_dataset_supplies_its_own_splits():
    splits = open_splits(["tfds:cnn_dailymail"], [], [])
    assert sorted(d.id for d in splits.train) == [f"s{n}" for n in range(6)]
    assert sorted(d.id for d in splits.validation) == ["s6", "s7"]
    assert {d.references for d in splits.test} == {(("It began .", "It ended ."),)}


def test_slices():
    whole, part = Corpus("tfds:cnn_dailymail:train"), Corpus("tfds:cnn_dailymail:3.4.0:train[1:4]")
    assert list(part) == list(whole)[1:4]
    assert part.fingerprint() != whole.fingerprint()


def test_any_dataset_by_its_fields(data_dir):
    fields = Fields("lines", "gist")
    splits = open_splits(["tfds:notes"], [], [], fields)
    assert [len(list(part)) for part in (splits.train, splits.validation, splits.test)] == [8, 1, 1]
    documents = list(Corpus(f"tfds:{data_dir}/array_notes/1.0.0:train", fields))
    assert sorted(d.texts for d in documents) == [[f"Café {n}. Open.", "Shut."] for n in (0, 1)]
    assert documents[0].labels == (0, 1)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("tfds:notes:train", "example 1: no text field; found 'gist', 'labels', 'lines'"),
        ("tfds:notes", "has no split 'test'.* one of train"),
        ("tfds:not_a_dataset", "no such dataset"),
        ("tfds:scientific_papers/pubmed", r"could not be prepared \(offline\)"),
    ],
)
def test_errors(spec, message):
    with pytest.raises(InputError, match=message):
        list(Corpus(spec))


def test_tasks_that_start_together_build_a_dataset_once():
    from extsum_jax.system.tensorflow import tfds

    builds, start = [], threading.Barrier(3)

    class RacedStories(tfds.core.GeneratorBasedBuilder):
        VERSION = tfds.core.Version("1.0.0")

        def _info(self):
            features = tfds.features.FeaturesDict({key: tfds.features.Text() for key in story(0)})
            return tfds.core.DatasetInfo(builder=self, features=features)

        def _split_generators(self, _):
            builds.append(self)
            return {"test": self._generate_examples()}

        def _generate_examples(self):
            return ((n, story(n)) for n in range(3))

    def task(_):
        start.wait()
        return sorted(document.id for document in Corpus("tfds:raced_stories"))

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(task, range(3))) == [["s0", "s1", "s2"]] * 3
    assert len(builds) == 1


def test_a_plain_install_is_told_about_the_extra():
    code = (
        "import sys; sys.modules['tensorflow'] = None\n"
        "from extsum_jax.corpora.splits import Corpus; Corpus('tfds:cnn_dailymail')"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stderr.endswith("pip install '.[train]'\n")
