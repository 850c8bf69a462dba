"""Extractive summarization in JAX.

>>> import extsum_jax
>>> summarize = extsum_jax.load()
>>> summarize(text, sentences=3).text
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from extsum_jax.system.cache import provide_home
from extsum_jax.system.forks import watch_for_forks

if TYPE_CHECKING:
    from extsum_jax.config import load_config as load_config
    from extsum_jax.document import Document as Document
    from extsum_jax.errors import InputError as InputError
    from extsum_jax.evaluation.comparison import evaluate as evaluate
    from extsum_jax.evaluation.reporting import report as report
    from extsum_jax.methods.registry import new_config as new_config
    from extsum_jax.methods.registry import use_method as use_method
    from extsum_jax.saved.export import export as export
    from extsum_jax.summarizing.load import load as load
    from extsum_jax.summarizing.summarizer import Summarizer as Summarizer
    from extsum_jax.summary import JointSummary as JointSummary
    from extsum_jax.summary import Summary as Summary
    from extsum_jax.training.description import describe_config as describe_config
    from extsum_jax.training.experiment import prepare as prepare
    from extsum_jax.training.experiment import train as train
    from extsum_jax.training.plan import dry_run as dry_run
    from extsum_jax.training.sweep import sweep as sweep
    from extsum_jax.writers.files import save as save
    from extsum_jax.writers.pdf import highlight as highlight

# Imported on first use: summarizing should not wait for TensorFlow, nor `--help` for JAX.
_HOMES = {
    "Document": "document",
    "InputError": "errors",
    "JointSummary": "summary",
    "Summarizer": "summarizing.summarizer",
    "Summary": "summary",
    "describe_config": "training.description",
    "dry_run": "training.plan",
    "evaluate": "evaluation.comparison",
    "export": "saved.export",
    "highlight": "writers.pdf",
    "load": "summarizing.load",
    "load_config": "config",
    "new_config": "methods.registry",
    "prepare": "training.experiment",
    "report": "evaluation.reporting",
    "save": "writers.files",
    "sweep": "training.sweep",
    "use_method": "methods.registry",
    "train": "training.experiment",
}
__all__ = list(_HOMES)
provide_home()
watch_for_forks()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
