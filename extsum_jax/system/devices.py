"""The hardware: parameters live on every device, and a batch's rows are split between them."""

import ctypes
import platform
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

from extsum_jax.errors import InputError

_AUTO = (AxisType.Auto,)
# The makers' dense bfloat16 figures, by a part of the device's name.
_PEAK_TFLOPS = {"A100": 312, "H100 80GB HBM3": 989, "H200": 989, "TPU v4": 275, "TPU v5 lite": 197}


def reuse_freed_memory() -> None:
    """Have glibc keep large blocks. Otherwise XLA's scratch space is paged in anew on each call.

    It works only before JAX starts its threads, whose own arenas cannot hold such blocks.
    """
    if platform.libc_ver()[0] == "glibc":
        most_mappings, trim_threshold, most_arenas = -4, -1, -8  # from malloc.h
        for option, value in ((most_mappings, 0), (trim_threshold, -1), (most_arenas, 1)):
            ctypes.CDLL(None).mallopt(option, value)


def quick_compiling() -> dict[str, Any]:
    """Options without a GPU's search for Triton products, which repays only long bfloat16 runs."""
    return {"xla_gpu_enable_triton_gemm": False} if jax.default_backend() == "gpu" else {}


def data_mesh() -> Mesh:
    """All devices on one axis, slice after slice. Each GPU node is a slice of its own."""
    slices: dict[int, list[Any]] = {}
    for device in jax.devices():
        slices.setdefault(getattr(device, "slice_index", 0), []).append(device)
    # make_mesh puts neighbours side by side, but takes only one slice.
    rings = [
        jax.make_mesh((len(own),), ("rows",), _AUTO, devices=own).devices for own in slices.values()
    ]
    return Mesh(np.concatenate(rings), ("rows",), axis_types=_AUTO)


def own_devices(mesh: Mesh) -> tuple[int, ...]:
    """The places of this host's devices in the mesh, which are those of their shares of rows."""
    return tuple(place for place, device in enumerate(mesh.devices) if device in mesh.local_devices)


def replicated(mesh: Mesh) -> NamedSharding:
    return NamedSharding(mesh, PartitionSpec())


def replicate(tree: Any, mesh: Mesh) -> Any:
    return put(tree, jax.tree.map(lambda _: replicated(mesh), tree))


def fully_sharded(tree: Any, mesh: Mesh) -> Any:
    """A sharding for each array: matrices split along their longest axis that divides evenly."""

    def sharding(array: Any) -> NamedSharding:
        even = [axis for axis, size in enumerate(array.shape) if size % mesh.size == 0]
        if array.ndim < 2 or not even:
            return replicated(mesh)
        longest = max(even, key=array.shape.__getitem__)
        return NamedSharding(mesh, PartitionSpec(*[None] * longest, "rows"))

    return jax.tree.map(sharding, tree)


def shard_rows(batch: dict[str, np.ndarray], mesh: Mesh) -> dict[str, jax.Array]:
    return put(batch, dict.fromkeys(batch, NamedSharding(mesh, PartitionSpec("rows"))))


def put(tree: Any, shardings: Any) -> Any:
    """Every host holds the same whole arrays, and uploads only its own devices' parts."""

    def upload(array: Any, sharding: NamedSharding) -> jax.Array:
        whole = np.asarray(array)
        return jax.make_array_from_callback(whole.shape, sharding, whole.__getitem__)

    return jax.tree.map(upload, tree, shardings)


def require_platform(platform: str) -> None:
    """Without the right build of JAX, a run would crawl along on the host's CPU."""
    if platform and jax.default_backend() != platform:
        raise InputError(
            f"this run is meant for a {platform}, but JAX found only a {jax.default_backend()}. "
            "Install the matching build of JAX, such as jax[cuda12] or jax[tpu]."
        )


def peak_tflops() -> float | None:
    """Of one device in bfloat16, if it is known."""
    kind = jax.local_devices()[0].device_kind
    return next((peak for name, peak in _PEAK_TFLOPS.items() if name in kind), None)


def fastest_precision() -> str:
    """bfloat16 where the hardware multiplies it natively; elsewhere it is slower than float32."""
    device = jax.local_devices()[0]
    if device.platform == "cpu":
        cpu = Path("/proc/cpuinfo")
        native = cpu.exists() and any(
            flag in cpu.read_text() for flag in ("avx512_bf16", "amx_bf16")
        )
    else:
        native = device.platform == "tpu" or float(getattr(device, "compute_capability", 8)) >= 8
    return "bfloat16" if native else "float32"
