"""An export's model card. It is made of numbers, versions and public names alone."""

import json
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import jax

from extsum_jax.rouge.scoring import METRIC_TITLES
from extsum_jax.saved.ancestry import Ancestor
from extsum_jax.saved.files import STARTS, TEST_SCORES, ModelFolder
from extsum_jax.saved.models import SavedModel
from extsum_jax.saved.runs import best_scores
from extsum_jax.system.markdown import markdown_table


def model_card(
    model: SavedModel,
    source: ModelFolder,
    ancestors: Sequence[Ancestor],
    steps: Sequence[int],
    is_as_tested: bool,
) -> str:
    """`steps` are the checkpoints of `source` that the weights are the mean of, if it is a run.

    `is_as_tested` says whether this is the very model that the run was tested with.
    """
    method = model.blueprint.config.method
    parameters = sum(array.size for array in jax.tree.leaves(model.params))
    bases = [each["name"].partition("@")[0] for each in ancestors if each["source"] == "hub"]
    front = ["library_name: extsum-jax", "pipeline_tag: summarization"]
    front += [f"base_model: {json.dumps(base)}" for base in bases[:1]]
    own_code = f" --method {method}" if ":" in method else ""
    parts = [
        "\n".join(["---", *front, "---"]),
        "# Extractive summarizer",
        f"A `{method}` model of {parameters:,} parameters, for extsum-jax.",
        f"```sh\nextsum summarize document.pdf --model THIS_FOLDER{own_code}\n```",
        "## Started from",
        _started_from(ancestors),
        "## Licence",
        "No licence has been chosen for this model. The terms of what it started from apply to it, "
        "and those of its training corpus may.",
    ]
    if source.is_run:
        parts += ["## Training", _training(source, steps)]
    parts += ["## Scores", _scores(source.manifest.get(TEST_SCORES), is_as_tested)]
    return "\n\n".join([*parts, "## Versions", _versions(source)]) + "\n"


def _started_from(ancestors: Sequence[Ancestor]) -> str:
    if not ancestors:
        return "Random weights."
    places = {"bundled": "bundled with extsum-jax", "hub": "on the Hugging Face hub"}
    rows = [
        [
            f"the {each['kind']} {each['name']}, {places[each['source']]}"
            if each["name"]
            else f"a local {each['kind']}",
            each["licence"] or "not found",
        ]
        for each in ancestors
    ]
    return markdown_table([["Nearest first", "Licence"], *rows])


def _training(run: ModelFolder, steps: Sequence[int]) -> str:
    scores = {int(folder.name): score for folder, score in best_scores(run.path).items()}
    weights = "the mean of these checkpoints" if len(steps) > 1 else "this checkpoint"
    rows = [[f"{step:,}", f"{scores[step]:.2f}" if step in scores else ""] for step in steps]
    return (
        f"The corpus gave {run.manifest['examples']:,} examples, and `model.json` has the "
        f"settings. The weights are {weights}:\n\n"
        + markdown_table([["Step", "Validation: mean of R-1 and R-2"], *rows])
    )


def _scores(tested: dict[str, Any] | None, is_as_tested: bool) -> str:
    if not tested:
        return "No test scores are recorded. `extsum evaluate` measures them."
    rows = [
        [name, *(_interval(row[metric]) for metric in METRIC_TITLES), f"{row['words']:.0f}"]
        for name, row in tested["systems"].items()
    ]
    if is_as_tested:
        rows[0][0] = "this model"
    caveat = "\n\nThis export differs from the run's best checkpoint, and is itself untested."
    return (
        f"F1 with 95% intervals on the run's {tested['documents']:,} test documents.\n\n"
        + markdown_table([["System", *METRIC_TITLES.values(), "Words"], *rows])
        + ("" if is_as_tested else caveat)
    )


def _interval(cell: dict[str, float]) -> str:
    return "{mean:.2f} ({low:.1f} to {high:.1f})".format(**cell)


def _versions(source: ModelFolder) -> str:
    """A run that was resumed after an upgrade has had several."""
    used: dict[str, dict[str, None]] = {}
    for line in (source.content(STARTS) or b"").splitlines():
        for library, number in json.loads(line)["versions"].items():
            used.setdefault(library, {})[number] = None
    trained = ", ".join(f"{library} {' then '.join(numbers)}" for library, numbers in used.items())
    exported = f"Exported by extsum-jax {version('extsum-jax')}."
    return f"Trained with {trained}. {exported}" if used else exported
