import jax
import pytest

from extsum_jax import Document, InputError, load_config
from extsum_jax.batching.batches import BatchLimits
from extsum_jax.config import check_ranges, config_files, flatten, override
from extsum_jax.methods.blueprint import Blueprint
from extsum_jax.methods.registry import METHODS
from extsum_jax.training.optimization import trainable_and_frozen
from extsum_jax.training.start import parameter_shapes

BERT_BASE = 108.9  # million parameters, without the pooler
TRAINABLE = {
    "bertsum_arxiv_linear": BERT_BASE,
    "bertsum_arxiv_transformer": BERT_BASE + 11,
    "bertsum_cnndm": BERT_BASE + 11,
    "bertsum_dialogsum_linear": BERT_BASE,
    "bertsum_dialogsum_linear_100_epochs": BERT_BASE,
    "bertsum_dialogsum_transformer": BERT_BASE + 11,
    "bertsum_dialogsum_transformer_100_epochs": BERT_BASE + 11,
    "chunksumm_papers_frozen": 18.9,
    "chunksumm_papers_trainable": BERT_BASE + 18.9,
    "chunksumm_sentences_frozen": 18.9,
    "chunksumm_sentences_trainable": BERT_BASE + 18.9,
}


@pytest.mark.parametrize("name", config_files())
def test_every_config_is_locked_named_and_in_range(name):
    config = load_config(name)
    check_ranges(config)
    assert config.is_locked
    assert config.name == name
    assert config.data.train


@pytest.mark.parametrize("name", TRAINABLE)
def test_the_papers_configs_build_their_models(name, pretrained):
    config = load_config(name)
    encoder = pretrained(config.encoder.name)
    method = METHODS[config.method](
        Blueprint(config, encoder.architecture, encoder.vocabulary()), "bfloat16"
    )
    (examples,) = method.training_examples(
        [Document.from_sentences("d", ["One.", "Two."], [["Two."]])]
    )
    trainable, _ = trainable_and_frozen(
        config, parameter_shapes(method, method.batches(examples, BatchLimits())[0])
    )
    millions = sum(array.size for array in jax.tree.leaves(trainable)) / 1e6
    assert millions == pytest.approx(TRAINABLE[name], abs=0.1)
    assert len(examples) == (2 if "_sentences_" in name else 1)
    if name.startswith(("bertsum_arxiv", "bertsum_dialogsum")):
        settings = config.train.learning_rate, config.train.batch_size, config.train.epochs
        assert settings == (1e-5, 32, 100 if "100" in name else 10)


def test_overrides_take_the_type_of_their_key():
    config = load_config("quickstart")
    changes = {"seed": "3", "train.learning_rate": "1", "encoder.frozen": "true", "name": "007"}
    override(
        config, changes | {"data.limits": "5,0,1", "data.train": "a/b.jsonl", "data.test": "2024"}
    )
    expected = [3, 1.0, True, "007", (5, 0, 1), ("a/b.jsonl",), ("2024",)]
    assert [
        flatten(config)[key] for key in [*changes, "data.limits", "data.train", "data.test"]
    ] == expected


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"train.learning_rat": "1"}, "The nearest is train.learning_rate"),
        ({"train.lr": "1"}, "The nearest is train.learning_rate"),
        ({"wd": "1"}, "The nearest is train.weight_decay"),
        ({"optimizer.batch": "1"}, "The nearest is train.batch_size"),
        ({"train.num_epochs": "1"}, "The nearest is train.epochs"),
        ({"epochs": "1"}, "The nearest is train.epochs"),
        ({"train.epochs": "1.5"}, "train.epochs takes a value like 12, not '1.5'"),
        ({"data.limits": "many"}, "data.limits takes a value like"),
        ({"data.limits": "1e3,1,1"}, "data.limits takes a value like"),
        ({"train.batch_size": "0"}, "train.batch_size must be above 0"),
        ({"encoder.dropout": "1"}, "encoder.dropout must be at least 0 and below 1"),
    ],
)
def test_bad_overrides_are_explained(changes, message):
    config = load_config("quickstart")
    with pytest.raises(InputError, match=message):
        override(config, changes)
        check_ranges(config)


def test_a_mistyped_name_or_a_mistyped_key_in_a_file_names_the_nearest(tmp_path):
    with pytest.raises(InputError, match="The nearest is dialogsum_cpu"):
        load_config("dialogsum-cpu")
    (tmp_path / "mine.py").write_text(
        "import extsum_jax\n"
        "def get_config():\n"
        "    config = extsum_jax.new_config('bertsum')\n"
        "    config.train.epocs = 1\n"
    )
    with pytest.raises(InputError, match=r'(?s)mine\.py.*Did you mean "epochs"'):
        load_config(tmp_path / "mine.py")
