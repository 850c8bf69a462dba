"""The packed encoder against transformers' own Flax models, on pretrained weights."""

import json
import re
import shutil

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax.traverse_util import flatten_dict

from extsum_jax.batching.batches import BatchLimits
from extsum_jax.batching.packing import pack, unpack
from extsum_jax.document import Document
from extsum_jax.encoder.architecture import Architecture, EncoderSpec
from extsum_jax.encoder.dropout import attention_mask, dropout, token_seeds
from extsum_jax.encoder.matmul import affine, product
from extsum_jax.encoder.network import Encoder
from extsum_jax.encoder.pretrained import Pretrained
from extsum_jax.errors import InputError
from extsum_jax.readers.text import text_document
from extsum_jax.system.hub import model_folder

transformers = pytest.importorskip("transformers")
needs_flax_models = pytest.mark.skipif(
    not transformers.__version__.startswith("4."), reason="transformers 5 has no Flax models"
)
TINY = "google/bert_uncased_L-2_H-128_A-2"
TEXT = "The committee approved the budget on Friday. Nobody objected! Das Café schließt früh."


def examples_for(encoder, alternate):
    vocabulary = encoder.vocabulary()
    tokens = [
        [vocabulary.cls, *s.ids, vocabulary.sep]
        for s in vocabulary.encode([text_document("d", TEXT)])[0]
    ]
    return [
        {"tokens": np.array(ids), "types": np.arange(len(ids)) // 3 % 2 * alternate}
        for ids in tokens
    ]


def packed_states(encoder, params, examples):
    (batch,) = pack(examples, 64, BatchLimits())
    assert len(batch["tokens"]) == 1
    states = Encoder(EncoderSpec(encoder.architecture)).apply({"params": params}, batch, None)
    columns = np.flatnonzero(batch["segments"])
    return states[0, unpack([batch["serial"][0, columns]], [columns])]


def reference_model(name, layers):
    folder = model_folder(name, [], ["model.safetensors"])
    config = transformers.AutoConfig.from_pretrained(folder)
    config.num_hidden_layers = layers
    if config.model_type == "xlm-roberta":  # its Flax class looks for weights under a wrong prefix
        config = transformers.RobertaConfig.from_dict(config.to_dict())
    return transformers.FlaxAutoModel.from_pretrained(folder, config=config)


def reference_states(model, params, examples, types):
    (batch,) = pack(examples, 32, BatchLimits(1, 96), share_rows=False)
    real, extra = batch["segments"] > 0, {"token_type_ids": batch["types"]} if types else {}
    tokens = np.where(real, batch["tokens"], model.config.pad_token_id)
    states = model(tokens, attention_mask=real.astype(int), params=params, **extra)[0]
    return states[real][np.argsort(batch["serial"][real])]


@needs_flax_models
@pytest.mark.parametrize(
    ("name", "layers", "types"),
    [
        ("google-bert/bert-base-uncased", 12, True),
        ("sentence-transformers/all-MiniLM-L6-v2", 6, True),
        ("distilbert/distilbert-base-uncased", 2, False),
        ("FacebookAI/roberta-base", 2, False),
        ("FacebookAI/xlm-roberta-base", 2, False),
    ],
)
def test_tokens_and_outputs_match_transformers(pretrained, name, layers, types):
    encoder = pretrained(name, layers)
    examples, model = examples_for(encoder, alternate=1), reference_model(name, layers)
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        model_folder(name, [], ["config.json"]), add_prefix_space=True
    )
    expected_ids = tokenizer(text_document("d", TEXT).texts)["input_ids"]
    assert [example["tokens"].tolist() for example in examples] == expected_ids
    # Where the reference has no sentence types, ours must start out making no difference.
    ours = jax.jit(lambda params: packed_states(encoder, params, examples))(encoder.params())
    theirs = jax.jit(lambda params: reference_states(model, params, examples, types))(model.params)
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


@needs_flax_models
@pytest.mark.parametrize("name", [TINY, "sentence-transformers/all-MiniLM-L6-v2"])
def test_gradients_match_flax_bert_model(pretrained, name):
    encoder = pretrained(name, 2)
    examples, model = examples_for(encoder, alternate=1), reference_model(name, 2)
    shape = sum(len(example["tokens"]) for example in examples), encoder.architecture.width
    probe = np.random.default_rng(0).normal(size=shape) / shape[0]
    ours = jax.jit(jax.grad(lambda p: jnp.sum(probe * packed_states(encoder, p, examples))))
    theirs = jax.jit(
        jax.grad(lambda p: jnp.sum(probe * reference_states(model, p, examples, True)))
    )
    expected, found = flatten_dict(theirs(model.params)), flatten_dict(ours(encoder.params()))
    assert set(found) == {key for key in expected if key[0] != "pooler"}
    assert max(np.abs(gradient).max() for gradient in found.values()) > 0.1
    for key, gradient in found.items():
        np.testing.assert_allclose(gradient, expected[key], atol=1e-4, err_msg=str(key))


def test_robertas_tokens_are_those_of_running_text_and_keep_their_offsets(pretrained):
    vocabulary = pretrained("FacebookAI/roberta-base").vocabulary()
    document = Document.from_sentences("d", ["Rain fell.", "It stopped.", "Rain fell. It stopped."])
    first, second, both = vocabulary.encode([document], offsets=True)[0]
    assert first.ids + second.ids == both.ids
    assert second.offsets == [(0, 2), (3, 10), (10, 11)]


@pytest.mark.parametrize(("word", "is_known"), [("Eureka", False), ("eureka", True)])
def test_without_tokenizer_settings_the_vocabulary_tells_the_case(
    micro_encoder, tmp_path, word, is_known
):
    folder = shutil.copytree(micro_encoder, tmp_path / "other")
    (folder / "vocab.txt").write_text((folder / "vocab.txt").read_text().replace("eureka", word))
    document = Document.from_sentences("d", ["Eureka", "EUREKA"])
    title, upper = Pretrained(str(folder)).vocabulary().encode([document])[0]
    assert (title.ids, upper.ids == [7]) == ([7], is_known)


def test_missing_or_damaged_weights_are_refused_at_once(micro_encoder, tmp_path):
    weights = shutil.copytree(micro_encoder, tmp_path / "other") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-9])
    with pytest.raises(InputError, match="is damaged"):
        Pretrained(str(weights.parent))
    weights.unlink()
    with pytest.raises(InputError, match=r"(?s)has no model\.safetensors.*save_pretrained"):
        Pretrained(str(weights.parent))


def test_settings_that_lack_a_size_are_refused(tmp_path, micro_encoder):
    settings = shutil.copytree(micro_encoder, tmp_path / "other") / "config.json"
    settings.write_text(settings.read_text().replace("hidden_size", "width"))
    with pytest.raises(InputError, match="lacks hidden_size"):
        Pretrained(str(settings.parent))


def test_a_sentence_transformers_tokenizer_neither_truncates_nor_pads(pretrained):
    vocabulary = pretrained("sentence-transformers/all-MiniLM-L6-v2").vocabulary()
    document = Document.from_sentences("d", ["word " * 700, "word"])
    assert list(map(len, vocabulary.encode([document])[0])) == [700, 1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "deberta"}, "the deberta architecture is not supported"),
        ({"position_embedding_type": "relative_key"}, "type=relative_key is not supported"),
    ],
)
def test_other_architectures_are_refused_by_name(micro_encoder, tmp_path, change, message):
    folder = shutil.copytree(micro_encoder, tmp_path / "other")
    (folder / "config.json").write_text(
        json.dumps(json.loads((folder / "config.json").read_text()) | change)
    )
    with pytest.raises(InputError, match=message):
        Pretrained(str(folder))


@pytest.mark.parametrize(("rows", "inputs", "outputs"), [(5, 3, 7), (16, 16, 2), (1, 8, 1)])
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-5), ("bfloat16", 0.1)])
def test_affine_has_the_gradients_of_a_plain_product(rows, inputs, outputs, dtype, tolerance):
    shapes = (rows, inputs), (inputs, outputs), outputs
    arrays = [np.random.default_rng(0).normal(size=shape).astype("f") for shape in shapes]
    gradients = jax.grad(lambda *x: jnp.sin(affine(*x, dtype).mT / 4).sum(), (0, 1, 2))
    ours = jax.jit(gradients)(*arrays)
    with jax.default_matmul_precision("highest"):
        plain = jax.grad(lambda a, b, c: jnp.sin((a @ b + c) / 4).sum(), (0, 1, 2))(*arrays)
    for found, expected in zip(ours, plain, strict=True):
        np.testing.assert_allclose(found, expected, atol=tolerance)


@pytest.mark.skipif(jax.default_backend() != "cpu", reason="reads the CPU's compiled program")
@pytest.mark.parametrize("training", [True, False])
def test_no_product_of_the_encoder_falls_back_to_float32_on_a_cpu(training):
    encoder = Encoder(EncoderSpec(Architecture(16, 64, 2, 2, 128, 128), "bfloat16"))
    (batch,) = pack([{"tokens": np.ones(128, "i4")}] * 2, 128, BatchLimits())
    variables = jax.eval_shape(encoder.init, jax.random.key(0), batch, None)

    def total(variables, batch):
        return (encoder.apply(variables, batch, np.uint32(1) if training else None) ** 3).sum()

    def factor_types(function, *arguments):
        program = jax.jit(function).lower(*arguments).compile().as_text()
        types = dict(re.findall(r"(%\S+) = (\w+)\[", program))
        pairs = re.findall(r" dot\((%\S+), (%\S+)\)", program)
        return {types[name] for pair in pairs for name in pair}

    if factor_types(product, *np.ones((2, 128, 128), jnp.bfloat16)) != {"bf16"}:
        pytest.skip("XLA has no bfloat16 products on this CPU")
    assert factor_types(jax.grad(total) if training else total, variables, batch) == {"bf16"}


def test_dropout_masks_have_the_right_rate_and_are_independent():
    seeds, later = (
        token_seeds(jnp.uint32(step), jnp.arange(512).reshape(2, 256)) for step in (1, 2)
    )
    ones = jnp.ones((2, 256, 256))
    mask = dropout(ones, 0.1, seeds, ("a",))
    attention = attention_mask(2, 0.1, seeds, seeds, ("a",))
    heads = attention.kept() * attention.gain
    others = [
        dropout(ones, 0.1, later, ("a",)),
        dropout(ones, 0.1, seeds, ("b",)),
        *(jnp.roll(mask, 1, axis) for axis in range(3)),
    ]
    pairs = [
        *((mask, other) for other in others),
        (heads[:, 0], heads[:, 1]),
        (heads[0], heads[1]),
        (heads, heads.mT),
    ]
    for first, second in pairs:
        assert float((first == 0).mean()) == pytest.approx(0.1, abs=0.004)
        assert float(first.mean()) == pytest.approx(1, abs=0.005)
        assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 0.015
