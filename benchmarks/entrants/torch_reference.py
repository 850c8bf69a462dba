"""What transformers' PyTorch computes, for parity.py: `torch_reference.py MODEL FOLDER DTYPE`.

FOLDER/inputs.npz has `tokens`, examples' `lengths` and a `probe`. Each example is run alone. The
states go to FOLDER/states.npy, and the gradient of sum(probe * states) to FOLDER/gradients, saved
as a model is.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel


def write_reference(name: str, folder: Path, dtype: str = "float32") -> None:
    model = AutoModel.from_pretrained(name, dtype=getattr(torch, dtype)).eval()
    inputs = np.load(folder / "inputs.npz")
    tokens, probe = (
        torch.tensor(inputs[key]).split(inputs["lengths"].tolist()) for key in ("tokens", "probe")
    )
    states = []
    for own, weights in zip(tokens, probe, strict=True):
        outputs = model(own[None].long()).last_hidden_state[0]
        (outputs * weights).sum().backward()
        states.append(outputs.detach().float().numpy())
    np.save(folder / "states.npy", np.concatenate(states))
    for parameter in model.parameters():
        parameter.data = 0 * parameter.data if parameter.grad is None else parameter.grad
    model.float().save_pretrained(folder / "gradients")


if __name__ == "__main__":
    write_reference(sys.argv[1], Path(sys.argv[2]), sys.argv[3])
