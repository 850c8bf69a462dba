"""ModernBERT, ELECTRA and MPNet against PyTorch's stored results, and the formats of weights."""

import json
import math
import re
import shutil
from dataclasses import replace
from pathlib import Path

import jax
import numpy as np
import pytest
from flax.serialization import msgpack_serialize
from safetensors.numpy import load_file, save_file

from extsum_jax import Document, InputError
from extsum_jax.batching.batches import BatchLimits
from extsum_jax.batching.packing import pack
from extsum_jax.encoder.architecture import EncoderSpec
from extsum_jax.encoder.network import Encoder
from extsum_jax.encoder.pretrained import Pretrained

REFERENCES = Path(__file__).parent / "references"
SMALL = "ibm-granite/granite-embedding-small-english-r2"


@pytest.mark.parametrize("kind", ["modernbert", "electra", "mpnet"])
def test_outputs_and_gradients_match_transformers_on_a_packed_row(monkeypatch, kind):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    from parity import differences, our_results, their_results

    folder = REFERENCES / kind
    ours = our_results(str(folder), np.load(folder / "inputs.npz"))
    assert max(differences(ours, their_results(folder)).values()) < 2e-5


@pytest.mark.parametrize(("kind", "layers"), [("modernbert", 2), ("mpnet", 1)])
def test_a_last_layer_computed_only_at_slots_is_the_same_there(kind, layers):
    pretrained, slots = Pretrained(str(REFERENCES / kind), layers), np.array([[0, 41, 70, 3]])
    (batch,) = pack([{"tokens": np.arange(n) % 20} for n in (70, 30)], 128, BatchLimits())
    encoder, variables = (
        Encoder(EncoderSpec(pretrained.architecture)),
        {"params": pretrained.params()},
    )
    whole, some = (
        jax.jit(encoder.apply)(variables, own, None) for own in (batch, batch | {"slots": slots})
    )
    np.testing.assert_allclose(some[0], whole[0, slots[0]], atol=1e-5)


def test_no_array_of_a_train_step_grows_faster_than_the_length():
    shape = replace(Pretrained(str(REFERENCES / "modernbert")).architecture, layers=2)
    encoder = Encoder(EncoderSpec(shape))

    def largest_array(length):
        (batch,) = pack([{"tokens": np.ones(length, np.int32)}], length, BatchLimits())
        variables = jax.eval_shape(encoder.init, jax.random.key(0), batch, None)
        gradient = jax.grad(lambda own: encoder.apply(own, batch, np.uint32(0)).sum())
        shapes = re.findall(r"tensor<([\dx]+)x[a-z]", jax.jit(gradient).lower(variables).as_text())
        return max(math.prod(map(int, sizes.split("x"))) for sizes in set(shapes))

    assert largest_array(8192) <= 2 * largest_array(4096) < 8192**2 / 20


def test_settings_written_by_transformers_5_give_the_same_architecture(tmp_path):
    folder = shutil.copytree(REFERENCES / "modernbert", tmp_path / "model")
    settings = json.loads((folder / "config.json").read_text())
    del settings["global_attn_every_n_layers"]
    settings["layer_types"] = ["full_attention", "sliding_attention", "full_attention"]
    settings["rope_parameters"] = {
        "full_attention": {"rope_theta": settings.pop("global_rope_theta")},
        "sliding_attention": {"rope_theta": settings.pop("local_rope_theta")},
    }
    (folder / "config.json").write_text(json.dumps(settings))
    expected = Pretrained(str(REFERENCES / "modernbert")).architecture
    assert Pretrained(str(folder)).architecture == expected
    settings["rope_parameters"]["full_attention"]["rope_type"] = "yarn"
    (folder / "config.json").write_text(json.dumps(settings))
    with pytest.raises(InputError, match="rope_type=yarn is not supported"):
        Pretrained(str(folder))


def test_sharded_and_flax_weights_are_the_same_parameters(micro_encoder, tmp_path):
    expected = Pretrained(str(micro_encoder)).params()
    folder = shutil.copytree(micro_encoder, tmp_path / "model")
    tensors = load_file(folder / "model.safetensors")
    (folder / "model.safetensors").unlink()
    (folder / "flax_model.msgpack").write_bytes(msgpack_serialize({"bert": expected}))
    jax.tree.map(np.testing.assert_array_equal, Pretrained(str(folder)).params(), expected)

    (folder / "flax_model.msgpack").write_bytes(b"not msgpack")
    with pytest.raises(InputError, match="is damaged"):
        Pretrained(str(folder))

    shards = {name: f"part-{index % 2}.safetensors" for index, name in enumerate(tensors)}
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    for shard in set(shards.values()):
        with pytest.raises(InputError, match="has no part-"):
            Pretrained(str(folder))
        save_file({name: tensors[name] for name in shards if shards[name] == shard}, folder / shard)
    jax.tree.map(np.testing.assert_array_equal, Pretrained(str(folder)).params(), expected)


def test_modernberts_tokens_are_those_of_running_text_and_keep_their_offsets(pretrained):
    vocabulary = pretrained(SMALL).vocabulary()
    document = Document.from_sentences("d", ["Rain fell.", "It stopped.", "Rain fell. It stopped."])
    first, second, both = vocabulary.encode([document], offsets=True)[0]
    assert first.ids + second.ids == both.ids
    assert second.offsets == [(0, 2), (3, 10), (10, 11)]
    assert (vocabulary.cls, vocabulary.sep) == (50281, 50282)
