import re

import pytest

from extsum_jax import describe_config, load_config
from extsum_jax.config import config_files, flatten

OWN_METHOD = """
from ml_collections import ConfigDict

from extsum_jax import new_config
from extsum_jax.methods.bertsum.method import Bertsum


class Commented(Bertsum):
    @staticmethod
    def configure(c):
        Bertsum.configure(c)
        c.head.depth = 2  # beside it  # noqa: X1
        # Above it,
        # in two lines.
        c.head["colour"] = "#fff"
        c.labels.update(
            noise=0.1,  # a keyword
        )
        c.extra = ConfigDict({
            "size": 1,  # in a dictionary
        })
        c.head.bare = 0
        c.train.epochs = 1  # a new value, not a new meaning


def get_config():
    return new_config("commented:Commented")
"""


def explanations(text):
    return dict(re.findall(r"^[ *] ([\w.]+) = .*?\n? +# (.+)$", text, re.MULTILINE))


def test_the_list_has_a_line_for_each_config(extsum):
    status, output, _ = extsum("configs")
    lines = [line.split(maxsplit=1) for line in output.splitlines()]
    assert (status, [name for name, _ in lines]) == (0, list(config_files()))


@pytest.mark.parametrize("name", ["quickstart", "chunksumm_papers_frozen", "general"])
def test_every_key_of_every_method_is_explained(name):
    found = explanations(describe_config(name))
    assert found.keys() == flatten(load_config(name)).keys()
    assert [key for key in found if "write a comment" in found[key]] == []


def test_a_checkpoint_is_described_by_its_run(micro_run):
    assert describe_config(micro_run / "checkpoints" / "latest") == describe_config(micro_run)


def test_a_users_own_keys_are_explained_by_their_comments(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "commented.py").write_text(OWN_METHOD)
    text = describe_config(tmp_path / "commented.py", {"head.depth": "3"})
    assert "* head.depth = 3 " in text
    assert explanations(text).items() >= {
        ("head.depth", "beside it"),
        ("head.colour", "Above it, in two lines."),
        ("labels.noise", "a keyword"),
        ("extra.size", "in a dictionary"),
        ("head.bare", "(to explain it, write a comment where it is set)"),
        ("train.epochs", "passes over the training examples"),
    }
