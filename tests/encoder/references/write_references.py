"""Tiny random encoders, and what transformers computes with them. Run it where PyTorch is."""

import sys
from pathlib import Path

import numpy as np
import torch
from transformers import AutoConfig, AutoModel

HERE = Path(__file__).parent
sys.path.append(str(HERE.parents[2] / "benchmarks" / "entrants"))
from torch_reference import write_reference  # noqa: E402

SIZES = {"vocab_size": 20, "hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 12}
ROTARY = {"local_attention": 16, "global_attn_every_n_layers": 2, "pad_token_id": 0}
MODELS = {
    "modernbert": ([1100, 90, 5], ROTARY | {"num_hidden_layers": 3}),
    "electra": ([30, 9], {"embedding_size": 6, "max_position_embeddings": 32}),
    "mpnet": ([140, 9], {"max_position_embeddings": 150}),
}

for kind, (lengths, settings) in MODELS.items():
    torch.manual_seed(0)
    random, count = np.random.default_rng(0), sum(lengths)
    config = AutoConfig.for_model(kind, **SIZES | {"num_hidden_layers": 2} | settings)
    model = AutoModel.from_config(config)
    for parameter in model.parameters():
        parameter.data += 0.4 * torch.randn_like(parameter)
    model.save_pretrained(HERE / kind)
    tokens, probe = (
        random.integers(2, 20, count, np.int8),
        random.integers(-2, 3, (count, 8), np.int8),
    )
    np.savez(HERE / kind / "inputs", tokens=tokens, lengths=lengths, probe=probe)
    write_reference(str(HERE / kind), HERE / kind)
